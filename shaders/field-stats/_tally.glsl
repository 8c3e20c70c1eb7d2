// Adds a partial to its stream. No lane needs another here, so counts, extremes and moments are right on any driver.
// Twin: src/twins/partial.rs.

// An addition to a 64-bit counter, of which the low word is done. Its carry can wait, so that several atomics overlap.
struct FieldStatsAddition {
    uint counter;
    int amount;
    uint before;
};

FieldStatsAddition fieldStatsImplAdd(FieldStatsStreams streams, uint stream, uint counter, int amount) {
    uint before = 0u;
    if (amount != 0) before = atomicAdd(streams.stream[stream].counters[counter].low, uint(amount));
    return FieldStatsAddition(counter, amount, before);
}

void fieldStatsImplCarry(FieldStatsStreams streams, uint stream, FieldStatsAddition addition) {
    int carry = int(addition.before + uint(addition.amount) < addition.before) - int(addition.amount < 0);
    if (carry != 0) atomicAdd(streams.stream[stream].counters[addition.counter].high, uint(carry));
}

// What the first of too few peers has to add after the finite count.
void fieldStatsImplAddTheRest(FieldStatsStreams streams, uint stream, FieldStatsPartial partial) {
    uint row = partial.scale * FIELD_STATS_ROW;
    FieldStatsAddition invalid = fieldStatsImplAdd(streams, stream, FIELD_STATS_INVALID, bitCount(partial.invalidLanes));
    FieldStatsAddition zeros = fieldStatsImplAdd(streams, stream, FIELD_STATS_ZEROS, bitCount(partial.zeroLanes));
    FieldStatsAddition wholes = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_WHOLES, partial.sums.x);
    FieldStatsAddition fractions = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_FRACTIONS, partial.sums.y);
    FieldStatsAddition squaresLow = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_SQUARES_LOW, partial.sums.z);
    FieldStatsAddition squaresHigh = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_SQUARES_HIGH, partial.sums.w);
    fieldStatsImplCarry(streams, stream, invalid);
    fieldStatsImplCarry(streams, stream, zeros);
    fieldStatsImplCarry(streams, stream, wholes);
    fieldStatsImplCarry(streams, stream, fractions);
    fieldStatsImplCarry(streams, stream, squaresLow);
    fieldStatsImplCarry(streams, stream, squaresHigh);
}

// A compiler may put a vector in memory to index it.
int fieldStatsImplPick(ivec4 row, uint column) {
    ivec2 pair = column < 2u ? row.xy : row.zw;
    return column % 2u == 0u ? pair.x : pair.y;
}

// The first four peers take the counts and the next four the sums, so that one instruction adds them all. The first
// peer's addition is thus of the finite count, and what that stood at before is the partial's place in the stream.
// The caller must carry the addition.
FieldStatsAddition fieldStatsImplTally(FieldStatsStreams streams, uint stream, FieldStatsPartial partial, FieldStatsNotices seen) {
    uint peers = partial.finiteLanes | partial.invalidLanes, rank = fieldStatsImplRankIn(peers), column = rank % FIELD_STATS_ROW;
    bool addsSum = rank >= FIELD_STATS_ROW;
    uint counted = uint(fieldStatsImplPick(ivec4(partial.finiteLanes, partial.invalidLanes, partial.zeroLanes, 0u), column));
    int amount = addsSum ? fieldStatsImplPick(partial.sums, column) : bitCount(counted);
    uint row = addsSum ? partial.scale : FIELD_STATS_COUNTS_ROW, adders = partial.hasTeam ? FIELD_STATS_TEAM : 1u;
    FieldStatsAddition own = fieldStatsImplAdd(streams, stream, row * FIELD_STATS_ROW + column, rank < adders ? amount : 0);
    if (rank == 0u) {
        if (partial.extremes.x > seen.inverseLeast) atomicMax(streams.stream[stream].notices.inverseLeast, partial.extremes.x);
        if (partial.extremes.y > seen.greatest) atomicMax(streams.stream[stream].notices.greatest, partial.extremes.y);
        if (!partial.hasTeam) fieldStatsImplAddTheRest(streams, stream, partial);
    }
    return own;
}

void fieldStatsImplBlame(FieldStatsStreams streams, uint stream, uint ordinal) {
    if (~ordinal > streams.stream[stream].inverseCulprit) atomicMax(streams.stream[stream].inverseCulprit, ~ordinal);
}
