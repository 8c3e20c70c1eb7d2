// The common call, in which a whole subgroup gives ordinary values to one channel. It adds up what _partial.glsl and
// _tally.glsl would, in far fewer instructions. Twin: src/twins/partial.rs.
// Conditions are named before they are joined, since glslang can make a branch of an `&&` with more than a name after it.
#ifdef GL_COMPUTE_SHADER

// A narrower subgroup is most likely on a CPU, which would only run every way of recording.
bool fieldStatsImplIsWide() { return gl_SubgroupSize >= 16u; }

// The size of the least float of the first ordinary scale.
const uint FIELD_STATS_LEAST_ORDINARY = (2u * FIELD_STATS_FIRST_ORDINARY_SCALE - 1u) << FIELD_STATS_MANTISSA_BITS;

// Whether the subgroup is wide, and all its lanes are here and agree.
bool fieldStatsImplHoldsForAll(bool holds) {
    bool isWide = fieldStatsImplIsWide(), isUnanimous = fieldStatsImplLanesWhere(holds) == fieldStatsImplAllLanes();
    return isWide && isUnanimous;
}

uint fieldStatsImplWholeMax(uint own) {
    own = max(own, subgroupShuffleXor(own, 1u));
    own = max(own, subgroupShuffleXor(own, 2u));
    own = max(own, subgroupShuffleXor(own, 4u));
    own = max(own, subgroupShuffleXor(own, 8u));
    if (gl_SubgroupSize > 16u) own = max(own, subgroupShuffleXor(own, 16u));
    return own;
}

// Lane n gets the sum for column n % 4. Neighbours swap their units before they square them, and then the lanes divide
// the sums between them, which saves most shuffles.
int fieldStatsImplWholeSum(int units) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u, takesSquares = (fieldStatsImplLane() & 2u) != 0u;
    ivec3 terms = fieldStatsImplTerms(units) + fieldStatsImplTerms(subgroupShuffleXor(units, 1u));
    int squares = isOdd ? terms.z : terms.y;
    int sum = (takesSquares ? squares : terms.x) + subgroupShuffleXor(takesSquares ? terms.x : squares, 2u);
    sum += subgroupShuffleXor(sum, 4u);
    sum += subgroupShuffleXor(sum, 8u);
    if (gl_SubgroupSize > 16u) sum += subgroupShuffleXor(sum, 16u);
    return sum;
}

// One lane's share of the partial.
struct FieldStatsWhole {
    uint stream;
    FieldStatsNotices seen;
    bool hasFirstLanesChannel;
    // Each of the first four lanes adds this amount to its own column of this row.
    uint row;
    int amount;
};

// This is worked out before the call is known to be whole, while the notices load. If it is not, the result is not used.
FieldStatsWhole fieldStatsImplCombineWhole(FieldStatsCall call) {
    FieldStatsWhole whole;
    whole.stream = fieldStatsImplStreamOf(call, FIELD_STATS_FROM_LANE(call.hash, 0u));
    whole.seen = fieldStatsImplLoadNotices(call.bank.streams, whole.stream);
    // The scale is that of fieldStatsImplScale, but zeros alone get 0. Its factor wraps around to some finite number, so
    // their sums are still zero.
    uint largest = fieldStatsImplWholeMax(call.size);
    uint scale = (largest + (1u << FIELD_STATS_MANTISSA_BITS)) >> (FIELD_STATS_MANTISSA_BITS + 1u);
    int sum = fieldStatsImplWholeSum(fieldStatsImplOrdinaryUnits(call.bits, scale));
    bool addsCount = fieldStatsImplLane() == FIELD_STATS_FINITE;
    whole.row = addsCount ? FIELD_STATS_COUNTS_ROW : scale;
    whole.amount = addsCount ? bitCount(fieldStatsImplAllLanes()) : sum;
    whole.hasFirstLanesChannel = FIELD_STATS_FROM_LANE(call.channel, 0u) == call.channel;
    return whole;
}

bool fieldStatsImplIsWithin(uint key, FieldStatsNotices seen) {
    bool isAboveLeast = ~key <= seen.inverseLeast, isBelowGreatest = key <= seen.greatest;
    return isAboveLeast && isBelowGreatest;
}

// Past `keep` most calls are quiet: they are whole, and have no zero, no new extreme and nothing to keep.
// Only a finite value for a channel in range can lie within a stream's extremes.
bool fieldStatsImplIsQuiet(FieldStatsCall call, FieldStatsWhole whole) {
    bool isOrdinary = call.size >= FIELD_STATS_LEAST_ORDINARY;
    bool isWithin = fieldStatsImplIsWithin(fieldKey(call.bits), whole.seen), hasGaps = whole.seen.hasGaps != 0u;
    bool isAlike = whole.hasFirstLanesChannel;
    return fieldStatsImplHoldsForAll(isAlike && isOrdinary && isWithin && hasGaps);
}

void fieldStatsImplRecordQuiet(FieldStatsCall call, FieldStatsWhole whole) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint lane = fieldStatsImplLane();
    bool isDrawn = fieldStatsImplIsDrawn(call.hash, call.bank.drawRate, whole.seen.drawFloor);
    if (isDrawn) fieldStatsImplDraw(call.header, whole.stream, call.hash, fieldKey(call.bits));
    if (lane < FIELD_STATS_ROW) {
        fieldStatsImplCarry(streams, whole.stream, fieldStatsImplAddAlways(streams, whole.stream, whole.row, lane, whole.amount));
    }
}

bool fieldStatsImplIsWhole(FieldStatsCall call, FieldStatsWhole whole) {
    bool isValid = fieldStatsImplIsValid(call), isOrdinary = call.size >= FIELD_STATS_LEAST_ORDINARY, isZero = call.size == 0u;
    bool isAlike = whole.hasFirstLanesChannel;
    return fieldStatsImplHoldsForAll(isAlike && isValid && (isOrdinary || isZero));
}

FieldStatsTallied fieldStatsImplTallyWhole(FieldStatsCall call, FieldStatsWhole whole) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint lane = fieldStatsImplLane(), peers = fieldStatsImplAllLanes(), key = fieldKey(fieldStatsImplPlainBits(call));
    int zeros = bitCount(fieldStatsImplLanesWhere(call.size == 0u));
    if (!fieldStatsImplHoldsForAll(fieldStatsImplIsWithin(key, whole.seen))) {
        uvec2 extremes = uvec2(fieldStatsImplWholeMax(~key), fieldStatsImplWholeMax(key));
        if (lane == 0u) fieldStatsImplWiden(streams, whole.stream, extremes, whole.seen);
    }
    // The lane after the first four adds the zeros.
    bool isPastRow = lane >= FIELD_STATS_ROW;
    uint row = isPastRow ? FIELD_STATS_COUNTS_ROW : whole.row, column = isPastRow ? FIELD_STATS_ZEROS : lane;
    int amount = isPastRow ? (lane == FIELD_STATS_ROW ? zeros : 0) : whole.amount;
    FieldStatsAddition addition = fieldStatsImplAdd(streams, whole.stream, row, column, amount);
    return FieldStatsTallied(whole.stream, whole.seen, peers, peers, addition);
}
#endif
