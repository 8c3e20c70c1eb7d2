// Sends the host the first step's lowest invocation of each site.
//
// Without 64-bit atomics, an invocation and its details cannot be written in one piece. So whoever lowers the minimum
// adds a record to the site's ring, and the host takes the lowest record whose checksum holds.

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

uint fieldGuardStir(uint sum, uvec4 words) {
    const uint ODD = 0x9e3779b1u;
    sum = ((sum ^ (sum >> 15)) + words.x) * ODD;
    sum = ((sum ^ (sum >> 15)) + words.y) * ODD;
    sum = ((sum ^ (sum >> 15)) + words.z) * ODD;
    return ((sum ^ (sum >> 15)) + words.w) * ODD;
}

bool fieldGuardLowersMark(FieldGuardWords marks, uint site, uint stamp, uint invocation) {
    // Plain loads come from the cache, and stale ones only let more through. A million faults get no further.
    uint mark = site * MARK_WORDS, first = marks.word[mark + MARK_STEP];
    if (first != 0u && (first != stamp || ~invocation <= marks.word[mark + MARK_LOWEST])) return false;

    first = atomicCompSwap(marks.word[mark + MARK_STEP], 0u, stamp);
    if (first != 0u && first != stamp) return false;
    if (atomicMax(marks.word[mark + MARK_LOWEST], ~invocation) >= ~invocation) return false;
    // A whole subgroup can lower it, one lane after another. A second look keeps all but the last out of the ring.
    return atomicMax(marks.word[mark + MARK_LOWEST], 0u) == ~invocation;
}

uint fieldGuardPlace(FieldGuardState state, uint invocation) {
    uint perBody = state.invocationsPerBody;
    if (perBody == 0u || invocation / perBody >= state.livingCount.word[0]) return NO_PLACE;
    return state.livingPlaces.word[invocation / perBody];
}

// Returns the first quad of the record, if it wrote one. `stamp` stands for the step, and is never 0.
uint fieldGuardReport(
    const uvec2 address, const uint stamp, const uint submission, const uint context,
    const uint invocation, const uint site, const uvec4 details
) {
    FieldGuardState state = FieldGuardState(address);
    FieldGuardWords marks = state.marks;
    if (!fieldGuardLowersMark(marks, site, stamp, invocation)) return NO_RECORD;

    uint ticket = atomicAdd(marks.word[(site * MARK_WORDS) + MARK_TICKETS], 1u);
    uint record = ((site * RING_RECORDS) + (ticket % RING_RECORDS)) * state.recordQuads;
    uvec4 who = uvec4(invocation, stamp, context, fieldGuardPlace(state, invocation));
    FieldGuardQuads records = state.records;
    records.quad[record + RECORD_WHO] = who;
    records.quad[record + RECORD_DETAILS] = details;
    records.quad[record + RECORD_CHECKSUM].x = fieldGuardStir(fieldGuardStir(0u, who), details);
    FieldGuardWords flags = state.flags;
    flags.word[site] = submission;
    return record;
}
