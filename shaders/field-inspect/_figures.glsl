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

// Whether keys lie beyond the extremes so far, as those of a NaN or an Inf always do. The extremes may be stale, which
// only costs atomics that were not needed.
bool fieldInspectIsBeyond(const uint record, const uint lanes, const uvec4 low, const uvec4 high) {
    uint line = fieldInspectExtremeLine(record, fieldInspectShard);
    uvec4 lowest = Quads(ADDRESS).quad[(line + LOWEST) / 4u], highest = Quads(ADDRESS).quad[(line + HIGHEST) / 4u];
    uvec4 isBeyond = uvec4(greaterThan(~low, lowest)) | uvec4(greaterThan(high, highest));
    return any(notEqual(isBeyond & uvec4(lessThan(uvec4(0u, 1u, 2u, 3u), uvec4(lanes))), uvec4(0u)));
}

void fieldInspectRaise(const uint at, const uint lanes, const uvec4 keys) {
    uvec4 known = Quads(ADDRESS).quad[at / 4u];
    if (keys.x > known.x) atomicMax(MEMORY[at], keys.x);
    if (lanes > 1u && keys.y > known.y) atomicMax(MEMORY[at + 1u], keys.y);
    if (lanes > 2u && keys.z > known.z) atomicMax(MEMORY[at + 2u], keys.z);
    if (lanes > 3u && keys.w > known.w) atomicMax(MEMORY[at + 3u], keys.w);
}

void fieldInspectWiden(const uint record, const uint lanes, const uvec4 low, const uvec4 high) {
    uint line = fieldInspectExtremeLine(record, fieldInspectShard);
    fieldInspectRaise(line + LOWEST, lanes, ~low);
    fieldInspectRaise(line + HIGHEST, lanes, high);
}

// Takes in a single value that lies beyond the extremes, and returns whether it is finite.
bool fieldInspectTakeOutlier(const uint record, const uint type, const uint lanes, const uvec4 bits) {
    uint flaw = fieldInspectFlaw(type, bits);
    if (flaw == 0u) {
        uvec4 keys = fieldInspectKeys(type, bits);
        fieldInspectWiden(record, lanes, keys, keys);
    } else {
        fieldInspectCountFlaws(record, flaw, 1u);
    }
    return flaw == 0u;
}

// Counts an invocation's runs, and draws its level: the chance to reach level L is runs / 2^L. It returns NONE if enough
// invocations have come before to fill the sample from higher levels.
uint fieldInspectVisit(const uint record, const uint runs, const bool isClean) {
    uint line = record + COUNT_LINES + ((fieldInspectShard % COUNT_SHARDS) * LINE);
    // Drivers merge the atomics of a subgroup only if they have one address.
    uint ticket;
    if (isClean) {
        ticket = fieldInspectAdd(line + CLEAN_VISITS, 1u);
    } else {
        ticket = ~fieldInspectAdd(line + FLAWED_VISITS, 1u);
    }
    if (runs > 1u) fieldInspectAdd(line + REPEATS, runs - 1u);

    // The ticket tells all visits of a step apart, even those of a pass that is repeated.
    uint random = fieldInspectScramble(fieldInspectScramble(ticket + fieldInspectSeed) + (line * GOLDEN_RATIO));
    float priority = float(runs) * (4294967296.0 / (float(random) + 1.0));
    int level = clamp((floatBitsToInt(priority) >> 23) - 127, 0, int(LEVELS) - 1);
    int lowestNeeded = isClean ? findMSB(ticket / LEVEL_ROOM) : 0;
    return level < lowestNeeded ? NONE : uint(level);
}

bool fieldInspectHasRoom(const uint record, const uint level) {
    return MEMORY[record + LEVEL_COUNTS + (level * LEVEL_STRIDE)] < LEVEL_ROOM;
}

// A place within the level, which is past its room if the level is full.
uint fieldInspectReserve(const uint record, const uint level, const bool isWanted) {
    return isWanted ? atomicAdd(MEMORY[record + LEVEL_COUNTS + (level * LEVEL_STRIDE)], 1u) : NONE;
}

// Writes a candidate's words to columns that lie side by side.
void fieldInspectKeep(const uint column, const uint level, const uint place, const uint words, const uvec4 bits) {
    if (place >= LEVEL_ROOM) return;
    uint at = column + (level * LEVEL_ROOM) + place;
    MEMORY[at] = bits.x;
    if (words > 1u) MEMORY[at + COLUMN_WORDS] = bits.y;
    if (words > 2u) MEMORY[at + (2u * COLUMN_WORDS)] = bits.z;
    if (words > 3u) MEMORY[at + (3u * COLUMN_WORDS)] = bits.w;
}
