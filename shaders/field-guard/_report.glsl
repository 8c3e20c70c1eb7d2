// Sends the host the first step's lowest invocation of each site.
//
// Without 64-bit atomics, an invocation and its details cannot be written in one piece. So whoever lowers the minimum
// adds a record to the site's ring, and the host takes the lowest record whose checksum holds.
//
// Every guarded shader has this code, so it has few branches, and its functions end in their only return.

const uint RING_RECORDS = 64u;
const uint NO_RECORD = 0xffffffffu;

// The words of a site's mark.
const uint MARK_STEP = 0u;
const uint MARK_LOWEST = 1u; // complemented, so that zeros mean none
const uint MARK_TICKETS = 2u;
const uint MARK_WORDS = 4u;

// The quads of a record.
const uint RECORD_WHO = 0u;
const uint RECORD_DETAILS = 1u;
const uint RECORD_CHECKSUM = 2u;
const uint RECORD_OPERANDS = 3u;

// A product carries a change only upward, so each round first turns the sum over.
uint fieldGuardStir(const uint start, const uvec4 words) {
    const uint ODD = 0x9e3779b1u;
    uint sum = (bitfieldReverse(start) * ODD) + words.x;
    sum = (bitfieldReverse(sum) * ODD) + words.y;
    sum = (bitfieldReverse(sum) * ODD) + words.z;
    return (bitfieldReverse(sum) * ODD) + words.w;
}

bool fieldGuardLowersMark(const uvec2 address, const uint site, const uint stamp, const uint invocation) {
    FieldGuardWords marks = FieldGuardState(address).marks;
    // Plain loads come from the cache, and stale ones only let more through. A million faults get no further.
    uint mark = site * MARK_WORDS, first = marks.word[mark + MARK_STEP], lowest = marks.word[mark + MARK_LOWEST];
    bool lowers = (first == 0u || first == stamp) && ~invocation > lowest;
    if (lowers) {
        first = atomicCompSwap(marks.word[mark + MARK_STEP], 0u, stamp);
        uint bid = (first == 0u || first == stamp) ? ~invocation : 0u;
        uint before = atomicMax(marks.word[mark + MARK_LOWEST], bid);
        // A whole subgroup can lower it, one lane after another. A second look keeps all but the last out of the ring.
        uint after = atomicMax(marks.word[mark + MARK_LOWEST], 0u);
        lowers = before < bid && after == bid;
    }
    return lowers;
}

uint fieldGuardPlace(const uvec2 address, const uint invocation) {
    FieldGuardState state = FieldGuardState(address);
    uint body = invocation / state.invocationsPerBody;
    return (body < state.livingCount.word[0]) ? state.livingPlaces.word[body] : NO_PLACE;
}

// Returns the first quad of the record, if it wrote one. `stamp` stands for the step, and is never 0.
uint fieldGuardReport(
    const uvec2 address, const uint stamp, const uint submission, const uint context,
    const uint invocation, const uint site, const uvec4 details
) {
    uint record = NO_RECORD;
    if (fieldGuardLowersMark(address, site, stamp, invocation)) {
        FieldGuardState state = FieldGuardState(address);
        FieldGuardWords marks = state.marks, flags = state.flags;
        FieldGuardQuads records = state.records;
        uint ticket = atomicAdd(marks.word[(site * MARK_WORDS) + MARK_TICKETS], 1u);
        record = ((site * RING_RECORDS) + (ticket % RING_RECORDS)) * state.recordQuads;
        uvec4 who = uvec4(invocation, stamp, context, fieldGuardPlace(address, invocation));
        records.quad[record + RECORD_WHO] = who;
        records.quad[record + RECORD_DETAILS] = details;
        records.quad[record + RECORD_CHECKSUM].x = fieldGuardStir(fieldGuardStir(0u, who), details);
        flags.word[site] = submission;
    }
    return record;
}
