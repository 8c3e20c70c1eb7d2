// Adds one invocation's part to a record. `record` is always the word at which that starts.

// How a value's bits are read. src/kind.rs says the same.
const uint FLOAT = 0u, INT = 1u, UINT = 2u;
const uint SIGN = 0x80000000u, INFINITE = 0x7f800000u;

// Adds to a count of two words, and returns what the low one held.
uint fieldInspectAdd(const uint at, const uint amount) {
    uint before = atomicAdd(MEMORY[at], amount);
    if (before + amount < before) atomicAdd(MEMORY[at + 1u], 1u);
    return before;
}

uvec4 fieldInspectKeys(const uint type, const uvec4 bits) {
    uvec4 negatives = uvec4(ivec4(bits) >> 31);
    return bits ^ (type == FLOAT ? negatives | SIGN : uvec4(type == INT ? SIGN : 0u));
}

// NANS, INFS, or 0 for a finite value. It goes by bits, so no optimiser can assume a NaN away.
uint fieldInspectFlaw(const uint type, const uvec4 bits) {
    uvec4 sizes = bits & ~SIGN;
    uint size = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
    return type != FLOAT || size < INFINITE ? 0u : size == INFINITE ? INFS : NANS;
}

// A sum of sizes is finite only if they all are, and in a loop it is cheaper than a test of each.
float fieldInspectAddSize(const float sum, const float value) {
    return sum + abs(value);
}

void fieldInspectCountFlaws(const uint record, const uint flaw, const uint amount) {
    if (amount != 0u) fieldInspectAdd(fieldInspectExtremeLine(record, fieldInspectShard) + flaw, amount);
}

// The extremes so far. They may be stale, which only costs atomics that were not needed.
uvec4 fieldInspectKnown(const uint record, const uint which) {
    return Quads(ADDRESS).quad[(fieldInspectExtremeLine(record, fieldInspectShard) + which) / 4u];
}

bool fieldInspectIsAbove(const uint lanes, const uvec4 keys, const uvec4 known) {
    bvec4 isAbove = greaterThan(keys, known);
    return any(bvec4(isAbove.x, lanes > 1u && isAbove.y, lanes > 2u && isAbove.z, lanes > 3u && isAbove.w));
}

void fieldInspectRaise(const uint at, const uint lanes, const uvec4 keys, const uvec4 known) {
    if (keys.x > known.x) atomicMax(MEMORY[at], keys.x);
    if (lanes > 1u && keys.y > known.y) atomicMax(MEMORY[at + 1u], keys.y);
    if (lanes > 2u && keys.z > known.z) atomicMax(MEMORY[at + 2u], keys.z);
    if (lanes > 3u && keys.w > known.w) atomicMax(MEMORY[at + 3u], keys.w);
}

// `lowest` and `highest` are the known extremes.
void fieldInspectWiden(
    const uint record, const uint lanes, const uvec4 low, const uvec4 high, const uvec4 lowest, const uvec4 highest
) {
    uint line = fieldInspectExtremeLine(record, fieldInspectShard);
    fieldInspectRaise(line + LOWEST, lanes, ~low, lowest);
    fieldInspectRaise(line + HIGHEST, lanes, high, highest);
}

// Takes in a single value. Most lie within the extremes, which a NaN or an Inf never does.
void fieldInspectTake(
    const uint record, const uint type, const uint lanes, const uvec4 bits, const uvec4 lowest, const uvec4 highest
) {
    uvec4 keys = fieldInspectKeys(type, bits);
    bool isLower = fieldInspectIsAbove(lanes, ~keys, lowest), isHigher = fieldInspectIsAbove(lanes, keys, highest);
    [[dont_flatten]] if (isLower || isHigher) {
        uint flaw = fieldInspectFlaw(type, bits);
        if (flaw == 0u) {
            fieldInspectWiden(record, lanes, keys, keys, lowest, highest);
        } else {
            fieldInspectCountFlaws(record, flaw, 1u);
        }
    }
}

uint fieldInspectCountLine(const uint record) {
    return record + COUNT_LINES + ((fieldInspectShard % COUNT_SHARDS) * STRIDE);
}

// Counts an invocation whose values are all finite. It returns what the count was, for the lane that has added to it,
// then how many lanes it has added, and how many of them come before this one. The wait for that is left until later.
uvec3 fieldInspectArrive(const uint record, const bool isClean) {
    uvec3 lanes = fieldInspectCountLanes(isClean);
    uint added = lanes.z != 0u ? lanes.x : 0u, before = 0u;
    if (added != 0u) before = atomicAdd(MEMORY[fieldInspectCountLine(record) + CLEAN_VISITS], added);
    return uvec3(before, added, lanes.y);
}

// How many clean invocations have come to this shard before this one. All the lanes that arrived together must call it,
// since the one that added to the count may not be among those that it counted.
uint fieldInspectTicket(const uint record, const uvec3 arrival) {
    if (arrival.x + arrival.y < arrival.x) atomicAdd(MEMORY[fieldInspectCountLine(record) + CLEAN_VISITS + 1u], 1u);
    return fieldInspectFromFirstLane(arrival.x) + arrival.z;
}

// Counts the rest of an invocation's runs, and draws its level: the chance to reach level L is runs / 2^L. It returns
// NONE if enough invocations have come before to fill the sample from higher levels.
uint fieldInspectDrawLevel(const uint record, const uint cleanTicket, const uint runs, const bool isClean) {
    uint line = fieldInspectCountLine(record), ticket = cleanTicket;
    if (!isClean) ticket = ~fieldInspectAdd(line + FLAWED_VISITS, 1u);
    if (runs > 1u) fieldInspectAdd(line + REPEATS, runs - 1u);

    // The ticket tells all visits of a step apart, even those of a pass that is repeated.
    uint random = fieldInspectScramble(fieldInspectScramble(ticket + fieldInspectSeed) + (line * GOLDEN_RATIO));
    float priority = float(runs) * (4294967296.0 / (float(random) + 1.0));
    int level = clamp((floatBitsToInt(priority) >> 23) - 127, 0, int(LEVELS) - 1);
    int lowestNeeded = isClean ? findMSB(ticket / LEVEL_ROOM) : 0;
    return level < lowestNeeded ? NONE : uint(level);
}

// A place within a level, or NONE if that is full. Clean invocations share one count for all their values, and fill a
// level from its start.
uint fieldInspectReserveClean(const uint record, const uint level) {
    uint at = record + LEVEL_COUNTS + (level * STRIDE), place = NONE;
    if (MEMORY[at] < LEVEL_ROOM) place = fieldInspectTakePlace(at, level);
    return place < LEVEL_ROOM ? place : NONE;
}

// The others have a count for each value, and fill a level from its end.
uint fieldInspectReserveFlawed(const uint record, const uint level) {
    uint at = record + LEVEL_COUNTS + (level * STRIDE) + 1u, place = NONE;
    if (MEMORY[at] < LEVEL_ROOM) place = atomicAdd(MEMORY[at], 1u);
    return place < LEVEL_ROOM ? LEVEL_ROOM - 1u - place : NONE;
}

// Writes a candidate's words to columns that lie side by side.
void fieldInspectKeep(const uint column, const uint level, const uint place, const uint words, const uvec4 bits) {
    if (place == NONE) return;
    uint at = column + (level * LEVEL_ROOM) + place;
    MEMORY[at] = bits.x;
    if (words > 1u) MEMORY[at + COLUMN_WORDS] = bits.y;
    if (words > 2u) MEMORY[at + (2u * COLUMN_WORDS)] = bits.z;
    if (words > 3u) MEMORY[at + (3u * COLUMN_WORDS)] = bits.w;
}
