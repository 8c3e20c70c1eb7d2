// Adds up a channel's partials into its counts and moments, and moves its smoothed means. Twin: src/twins/partial.rs.
//
// The sums of all scales are brought to the units of the largest, with 31 bits after the point. A unit is
// 2^(exponent - FIELD_STATS_UNIT_BIAS), and the squares count in its square. A stream's counters hold 2^37 values.
const uint POINT_BITS = 31u;

struct Sums { Wide sum, squares; };

uvec2 counterOf(uint stream, uint row, uint column) {
    FieldStatsCounter counter = STREAMS.stream[stream].counters[row * FIELD_STATS_ROW + column];
    return uvec2(counter.low, counter.high);
}

// There is a thread for each scale.
Sums sumsOfScale(uint channel, uint scale, uint topScale) {
    if (scale == FIELD_STATS_COUNTS_ROW || scale > topScale) return Sums(Wide(0u), Wide(0u));
    Wide totals[FIELD_STATS_ROW] = Wide[](Wide(0u), Wide(0u), Wide(0u), Wide(0u));
    UNROLL for (uint shard = 0u; shard < MOST_SHARDS; shard++) {
        [[unroll]] for (uint column = 0u; column < FIELD_STATS_ROW; column++) {
            uvec2 counter = counterOf(streamOf(channel, shard & (shardCount() - 1u)), scale, column);
            totals[column] = plus(totals[column], widen(shard < shardCount() ? counter : uvec2(0u)));
        }
    }
    const uint term = 1u << FIELD_STATS_TERM_BITS;
    Wide sum = plus(times(totals[FIELD_STATS_WHOLES], term), totals[FIELD_STATS_FRACTIONS]);
    Wide squares = plus(times(totals[FIELD_STATS_SQUARES_HIGH], term), totals[FIELD_STATS_SQUARES_LOW]);
    uint octavesDown = 2u * (topScale - scale);
    return Sums(
        shiftedRight(times(sum, 1u << (POINT_BITS - FIELD_STATS_TERM_BITS)), octavesDown),
        shiftedRight(times(squares, 1u << POINT_BITS), 2u * octavesDown));
}

shared uint totalWords[8];

void addToTotal(uint firstWord, Wide amount) {
    uint carry = 0u;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint added = uaddCarry(amount[i], carry, carry);
        if (added != 0u) carry += uint(atomicAdd(totalWords[firstWord + i], added) + added < added);
    }
}

Wide totalAt(uint firstWord) {
    return Wide(totalWords[firstWord], totalWords[firstWord + 1u], totalWords[firstWord + 2u], totalWords[firstWord + 3u]);
}

Sums sumsOfChannel(uint channel, uint topScale) {
    Sums own = sumsOfScale(channel, THREAD, topScale);
    if (THREAD < uint(totalWords.length())) totalWords[THREAD] = 0u;
    barrier();
    addToTotal(0u, own.sum);
    addToTotal(4u, own.squares);
    barrier();
    return Sums(totalAt(0u), totalAt(4u));
}

struct Counts {
    uvec2 finite, invalid, zeros, outOfRange;
    uint culprit;
};

Counts countsOfChannel(uint channel) {
    Counts counts = Counts(uvec2(0u), uvec2(0u), uvec2(0u), uvec2(0u), ~0u);
    UNROLL for (uint shard = 0u; shard < MOST_SHARDS; shard++) {
        uint stream = streamOf(channel, shard & (shardCount() - 1u)), strays = streamOf(pc.bank.channels, shard & (shardCount() - 1u));
        uint exists = uint(shard < shardCount());
        counts.finite = plus(counts.finite, exists * counterOf(stream, FIELD_STATS_COUNTS_ROW, FIELD_STATS_FINITE));
        counts.invalid = plus(counts.invalid, exists * counterOf(stream, FIELD_STATS_COUNTS_ROW, FIELD_STATS_INVALID));
        counts.zeros = plus(counts.zeros, exists * counterOf(stream, FIELD_STATS_COUNTS_ROW, FIELD_STATS_ZEROS));
        counts.outOfRange = plus(counts.outOfRange, exists * counterOf(strays, FIELD_STATS_COUNTS_ROW, FIELD_STATS_INVALID));
        counts.culprit = min(counts.culprit, ~STREAMS.stream[stream].inverseCulprit);
    }
    return counts;
}

float inUnits(Wide a) { return toFloat(a) / float(1u << POINT_BITS); }

struct Moments { float mean, variance; };

// In units. The squares are centred on the whole number nearest to the mean before anything is rounded.
Moments centred(Sums sums, uvec2 count) {
    Wide sum = magnitude(sums.sum), perUnit = times(widen(count), 1u << POINT_BITS);
    float values = max(toFloat(widen(count)), 1.0);
    uint centre = uint(inUnits(sum) / values);
    centre += uint(int(round(inUnits(minus(sum, times(perUnit, centre))) / values)));
    Wide excess = minus(sum, times(perUnit, centre));
    precise float offset = inUnits(excess) / values;
    precise float variance = inUnits(minus(sums.squares, times(plus(sum, excess), centre))) / values - offset * offset;
    precise float mean = float(centre) + offset;
    return Moments(isNegative(sums.sum) ? -mean : mean, max(variance, 0.0));
}

uint saturated(uvec2 count) { return count.y != 0u ? ~0u : count.x; }

// Each figure leaves its units last, so it is right wherever it fits in a float, even if another does not.
FieldScalarStats figuresForShaders(Channel channel, Counts counts, Sums sums, uint exponent) {
    Moments moments = centred(sums, counts.finite);
    int power = int(exponent) - FIELD_STATS_UNIT_BIAS;
    uint meanKey = clamp(fieldKey(bitsTimesPowerOfTwo(moments.mean, power)), channel.leastKey, channel.greatestKey);
    return FieldScalarStats(
        saturated(plus(counts.finite, counts.invalid)), saturated(counts.finite), saturated(counts.invalid),
        saturated(minus(widen(counts.finite), widen(counts.zeros)).xy), 0u,
        uintBitsToFloat(bitsOfKey(channel.leastKey)), uintBitsToFloat(bitsOfKey(channel.greatestKey)),
        uintBitsToFloat(bitsOfKey(meanKey)),
        uintBitsToFloat(bitsTimesPowerOfTwo(moments.variance, 2 * power)),
        uintBitsToFloat(bitsTimesPowerOfTwo(sqrt(moments.variance), power)),
        uintBitsToFloat(bitsTimesPowerOfTwo(inUnits(sums.sum), power)),
        uintBitsToFloat(bitsTimesPowerOfTwo(inUnits(sums.squares), 2 * power)));
}

void publishFigures(uint index) {
    Channel channel = surveyChannel(index);
    Counts counts = countsOfChannel(index);
    bool hasSlot = slotFollows(index, true);
    uint topScale = fieldStatsImplScale(uvec2(~channel.leastKey, channel.greatestKey));
    Sums sums = sumsOfChannel(index, topScale);
    if (THREAD != 0u && !hasSlot) return;

    FieldScalarStats forShaders = figuresForShaders(channel, counts, sums, 2u * topScale);
    if (hasSlot) moveSlot(channel.finite != 0u, forShaders.mean);
    if (THREAD != 0u) return;
    FieldStatsFirstInvalid firstInvalid = resultOf(index).figures.firstInvalid;
    if (firstInvalid.epoch != pc.epoch && counts.invalid != uvec2(0u)) firstInvalid = FieldStatsFirstInvalid(pc.step, counts.culprit, pc.epoch);
    FieldStatsFigures figures = FieldStatsFigures(
        forShaders, 2u * topScale, TALLIES.hasBadSlot, uvec2(0u), sums.sum, sums.squares,
        counts.finite, counts.invalid, counts.zeros, counts.outOfRange, uvec2(0u), uvec2(0u), firstInvalid);
    resultOf(index).figures = figures;
    if (hasSnapshot()) snapshotOf(index).figures = figures;
}
