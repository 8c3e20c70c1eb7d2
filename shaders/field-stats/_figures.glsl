// Adds up a channel's partials into its counts and moments, and moves its smoothed means. Twin: src/twins/partial.rs.
//
// The sums of all scales are brought to the units of the largest, with 31 bits after the point. A unit is
// 2^(exponent - FIELD_STATS_UNIT_BIAS), and the squares count in its square. A stream's counters hold 2^37 values.
const uint POINT_BITS = 31u;

struct Sums { Wide sum, squares; };

struct Counts {
    uvec2 finite, invalid, zeros, outOfRange;
    uint culprit;
};

// A stream's row for one scale is two pairs of counters: a spare one with the sum, and the two halves of the squares.
const uint SUM = 0u, SQUARES = 1u, PAIRS_A_ROW = 2u;
layout(std430, buffer_reference, buffer_reference_align = 16) readonly buffer CounterPairs { uvec4 pair[]; };

uvec4 loadPair(uint stream, uint scale, uint which) {
    uint firstPair = (stream * FIELD_STATS_STREAM_WORDS + FIELD_STATS_LINE_WORDS) / 4u;
    return CounterPairs(pc.bank.streams).pair[firstPair + scale * PAIRS_A_ROW + which];
}

Wide joined(uvec2 lows, uvec2 highs) { return plus(Wide(lows, 0u, 0u), Wide(0u, widen(highs).xyz)); }

// One scale's part in the channel's sum or in its squares.
Wide partOfScale(uint channel, uint scale, uint which, uint topScale) {
    // Every channel has a multiple of this many shards, whose loads are sent together.
    const uint shardsAtOnce = 8u;
    // The counters' low words and their high words are added up apart, which is far quicker than in 128 bits.
    uvec2 firstLows = uvec2(0u), firstHighs = uvec2(0u), secondLows = uvec2(0u), secondHighs = uvec2(0u);
    for (uint shard = 0u; shard < pc.bank.shards; shard += shardsAtOnce) {
        uvec4 pairs[shardsAtOnce];
        UNROLL for (uint i = 0u; i < shardsAtOnce; i++) pairs[i] = loadPair(streamOf(channel, shard + i), scale, which);
        UNROLL for (uint i = 0u; i < shardsAtOnce; i++) {
            firstLows = plus(firstLows, uvec2(pairs[i].x, 0u));
            firstHighs = plus(firstHighs, widen(pairs[i].y));
            secondLows = plus(secondLows, uvec2(pairs[i].z, 0u));
            secondHighs = plus(secondHighs, widen(pairs[i].w));
        }
    }
    Wide first = joined(firstLows, firstHighs), second = joined(secondLows, secondHighs);
    uint octavesDown = 2u * (topScale - scale);
    if (which == SUM) return shiftedRight(times(second, 1u << POINT_BITS), octavesDown);
    Wide squares = plus(times(second, 1u << FIELD_STATS_TERM_BITS), first);
    return shiftedRight(times(squares, 1u << POINT_BITS), 2u * octavesDown);
}

// The totals that the threads add to: the two sums, and then the counts.
const uint FIRST_COUNT = 2u, FINITE = 0u, INVALID = 1u, ZEROS = 2u, OUT_OF_RANGE = 3u, COUNTS = 4u;
shared uint totalWords[FIRST_COUNT + COUNTS][4];
shared uint inverseCulprit;

void addToTotal(uint total, Wide amount) {
    uint carry = 0u;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint added = uaddCarry(amount[i], carry, carry);
        if (added != 0u) carry += uint(atomicAdd(totalWords[total][i], added) + added < added);
    }
}

// The calls out of range count as invalid ones of the channel after the last.
void addCount(uint channel, uint shard, uint which) {
    uint stream = streamOf(which == OUT_OF_RANGE ? pc.bank.channels : channel, shard);
    uint column = which == FINITE ? FIELD_STATS_FINITE : (which == ZEROS ? FIELD_STATS_ZEROS : FIELD_STATS_INVALID);
    FieldStatsCounter counter = STREAMS.stream[stream].counters[FIELD_STATS_COUNTS_ROW * FIELD_STATS_ROW + column];
    atomicMax(inverseCulprit, STREAMS.stream[streamOf(channel, shard)].inverseCulprit);
    addToTotal(FIRST_COUNT + which, Wide(counter.low, counter.high, 0u, 0u));
}

// There is a task for each scale's sum, for its squares, and for each count of each shard.
void addUpChannel(uint channel, uint topScale) {
    const uint sumTasks = FIELD_STATS_SCALES * PAIRS_A_ROW;
    if (THREAD < FIRST_COUNT + COUNTS) totalWords[THREAD] = uint[](0u, 0u, 0u, 0u);
    if (THREAD == 0u) inverseCulprit = 0u;
    barrier();
    for (uint task = THREAD; task < sumTasks + COUNTS * pc.bank.shards; task += THREADS) {
        uint scale = task % FIELD_STATS_SCALES, which = task / FIELD_STATS_SCALES;
        if (task >= sumTasks) {
            addCount(channel, (task - sumTasks) / COUNTS, task % COUNTS);
        } else if (scale != FIELD_STATS_COUNTS_ROW && scale <= topScale) {
            addToTotal(which, partOfScale(channel, scale, which, topScale));
        }
    }
    barrier();
}

Wide totalOf(uint total) { return Wide(totalWords[total][0], totalWords[total][1], totalWords[total][2], totalWords[total][3]); }
uvec2 countOf(uint which) { return totalOf(FIRST_COUNT + which).xy; }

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
    Channel channel = channelAt(index, true);
    bool hasSlot = slotFollows(index, true);
    uint topScale = fieldStatsImplScale(uvec2(~channel.leastKey, channel.greatestKey));
    addUpChannel(index, topScale);
    Sums sums = Sums(totalOf(SUM), totalOf(SQUARES));
    Counts counts = Counts(countOf(FINITE), countOf(INVALID), countOf(ZEROS), countOf(OUT_OF_RANGE), ~inverseCulprit);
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
