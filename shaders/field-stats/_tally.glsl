// Adds a partial to its stream. No lane needs another here, so counts, extremes and moments are right on any driver.
// Twin: src/twins/partial.rs.

// An addition to a 64-bit counter, of which the low word is done. Its carry can wait, so that several atomics overlap.
struct FieldStatsAddition {
    uint counter;
    int amount;
    uint before;
};

FieldStatsAddition fieldStatsImplAddAlways(FieldStatsStreams streams, uint stream, uint row, uint column, int amount) {
    uint counter = row * FIELD_STATS_ROW + column;
    return FieldStatsAddition(counter, amount, atomicAdd(streams.stream[stream].counters[counter].low, uint(amount)));
}

FieldStatsAddition fieldStatsImplAdd(FieldStatsStreams streams, uint stream, uint row, uint column, int amount) {
    FieldStatsAddition addition = FieldStatsAddition(row * FIELD_STATS_ROW + column, amount, 0u);
    if (amount != 0) addition.before = fieldStatsImplAddAlways(streams, stream, row, column, amount).before;
    return addition;
}

void fieldStatsImplCarry(FieldStatsStreams streams, uint stream, FieldStatsAddition addition) {
    // A negative amount borrows if the word rose, which inverting both sides turns into the same test.
    uint sign = uint(addition.amount >> 31), after = addition.before + uint(addition.amount);
    if ((after ^ sign) < (addition.before ^ sign)) atomicAdd(streams.stream[stream].counters[addition.counter].high, sign | 1u);
}

void fieldStatsImplWiden(FieldStatsStreams streams, uint stream, uvec2 extremes, FieldStatsNotices seen) {
    if (extremes.x > seen.inverseLeast) atomicMax(streams.stream[stream].notices.inverseLeast, extremes.x);
    if (extremes.y > seen.greatest) atomicMax(streams.stream[stream].notices.greatest, extremes.y);
}

// What the first of too few peers has to add after the finite count.
void fieldStatsImplAddTheRest(FieldStatsStreams streams, uint stream, FieldStatsPartial partial) {
    const uint counts = FIELD_STATS_COUNTS_ROW;
    FieldStatsAddition units = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_UNITS, partial.sums.x);
    FieldStatsAddition squaresLow = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_SQUARES_LOW, partial.sums.y);
    FieldStatsAddition squaresHigh = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_SQUARES_HIGH, partial.sums.z);
    FieldStatsAddition invalid = fieldStatsImplAdd(streams, stream, counts, FIELD_STATS_INVALID, bitCount(partial.invalidLanes));
    FieldStatsAddition zeros = fieldStatsImplAdd(streams, stream, counts, FIELD_STATS_ZEROS, bitCount(partial.zeroLanes));
    fieldStatsImplCarry(streams, stream, units);
    fieldStatsImplCarry(streams, stream, squaresLow);
    fieldStatsImplCarry(streams, stream, squaresHigh);
    fieldStatsImplCarry(streams, stream, invalid);
    fieldStatsImplCarry(streams, stream, zeros);
}

// A compiler may put a vector in memory to index it.
int fieldStatsImplPick(ivec4 row, uint column) {
    ivec2 pair = column < 2u ? row.xy : row.zw;
    return column % 2u == 0u ? pair.x : pair.y;
}

// A team of peers adds all the counters with one instruction: the first takes the finite count, the next three the sums,
// and two more the other counts. What the finite count stood at before is the partial's place in the stream.
// The caller must carry the addition.
FieldStatsAddition fieldStatsImplTally(FieldStatsStreams streams, uint stream, FieldStatsPartial partial, FieldStatsNotices seen) {
    const uint sums = 3u, team = sums + 3u;
    uint peers = partial.finiteLanes | partial.invalidLanes, rank = fieldStatsImplRankIn(peers);
    bool hasTeam = uint(bitCount(peers)) >= team, addsSum = rank != 0u && rank <= sums;
    uint row = addsSum ? partial.scale : FIELD_STATS_COUNTS_ROW, column = rank > sums ? rank - sums : rank;
    int count = bitCount(fieldStatsImplPick(ivec4(partial.finiteLanes, partial.invalidLanes, partial.zeroLanes, 0u), column));
    int sum = fieldStatsImplPick(ivec4(0, partial.sums), column), amount = addsSum ? sum : count;
    FieldStatsAddition own = fieldStatsImplAdd(streams, stream, row, column, rank < (hasTeam ? team : 1u) ? amount : 0);
    if (rank == 0u) {
        fieldStatsImplWiden(streams, stream, partial.extremes, seen);
        if (!hasTeam) fieldStatsImplAddTheRest(streams, stream, partial);
    }
    return own;
}

void fieldStatsImplBlame(FieldStatsStreams streams, uint stream, uint ordinal) {
    if (~ordinal > streams.stream[stream].inverseCulprit) atomicMax(streams.stream[stream].inverseCulprit, ~ordinal);
}
