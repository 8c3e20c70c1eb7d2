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

// The pairs are numbered along a stream's rows, so a pair's scale is its number divided by PAIRS_A_ROW.
const uint FIRST_PAIR = (FIELD_STATS_COUNTS_ROW + 1u) * PAIRS_A_ROW, PAIRS = FIELD_STATS_SCALES * PAIRS_A_ROW;

// The totals that the threads add to: one for each pair over all shards, then the two sums, and then the counts.
const uint FIRST_SUM = PAIRS, FIRST_COUNT = FIRST_SUM + PAIRS_A_ROW;
const uint FINITE = 0u, INVALID = 1u, ZEROS = 2u, OUT_OF_RANGE = 3u, COUNTS = 4u;
const uint TOTALS = FIRST_COUNT + COUNTS, WORDS_A_TOTAL = 4u;
shared uint inverseCulprit;

// The totals borrow the memory of the bins.
void addToTotal(uint total, Wide amount) {
    uint carry = 0u;
    [[unroll]] for (uint i = 0u; i < WORDS_A_TOTAL; i++) {
        uint added = uaddCarry(amount[i], carry, carry);
        if (added != 0u) carry += uint(atomicAdd(bins[(total * WORDS_A_TOTAL) + i], added) + added < added);
    }
}

Wide totalOf(uint total) {
    uint first = total * WORDS_A_TOTAL;
    return Wide(bins[first], bins[first + 1u], bins[first + 2u], bins[first + 3u]);
}

uvec2 countOf(uint which) { return totalOf(FIRST_COUNT + which).xy; }

uvec4 loadPair(uint stream, uint pair) {
    uint pairsBefore = ((stream * FIELD_STATS_STREAM_WORDS) + FIELD_STATS_LINE_WORDS) / 4u;
    return CounterPairs(pc.bank.streams).pair[pairsBefore + pair];
}

Wide joined(uvec2 lows, uvec2 highs) { return plus(Wide(lows, 0u, 0u), Wide(0u, widen(highs).xyz)); }

// Every channel has a multiple of this many shards, whose loads are sent together.
const uint SHARDS_A_BATCH = 8u;

void addBatchOfPairs(uint firstStream, uint pair) {
    uvec4 pairs[SHARDS_A_BATCH], anyBits = uvec4(0u);
    UNROLL for (uint i = 0u; i < SHARDS_A_BATCH; i++) {
        pairs[i] = loadPair(firstStream + i, pair);
        anyBits |= pairs[i];
    }
    // Most scales have had no partial.
    if (anyBits == uvec4(0u)) return;

    // The counters' low words and their high words are added up apart, which is far quicker than in 128 bits.
    uvec2 firstLows = uvec2(0u), firstHighs = uvec2(0u), secondLows = uvec2(0u), secondHighs = uvec2(0u);
    UNROLL for (uint i = 0u; i < SHARDS_A_BATCH; i++) {
        firstLows = plus(firstLows, uvec2(pairs[i].x, 0u));
        firstHighs = plus(firstHighs, widen(pairs[i].y));
        secondLows = plus(secondLows, uvec2(pairs[i].z, 0u));
        secondHighs = plus(secondHighs, widen(pairs[i].w));
    }
    Wide first = joined(firstLows, firstHighs), second = joined(secondLows, secondHighs);
    addToTotal(pair, (pair % PAIRS_A_ROW) == SUM ? second : plus(times(second, 1u << FIELD_STATS_TERM_BITS), first));
}

// This rounds, so it comes after the shards have been added up: no result may depend on a value's shard.
void addInUnitsOfTopScale(uint pair, uint topScale) {
    uint which = pair % PAIRS_A_ROW, octavesDown = 2u * (topScale - (pair / PAIRS_A_ROW));
    Wide withPoint = times(totalOf(pair), 1u << POINT_BITS);
    addToTotal(FIRST_SUM + which, shiftedRight(withPoint, which == SUM ? octavesDown : 2u * octavesDown));
}

// The calls out of range count as invalid ones of the channel after the last.
void addCount(uint channel, uint shard, uint which) {
    uint stream = streamOf(which == OUT_OF_RANGE ? pc.bank.channels : channel, shard);
    uint column = which == FINITE ? FIELD_STATS_FINITE : (which == ZEROS ? FIELD_STATS_ZEROS : FIELD_STATS_INVALID);
    FieldStatsCounter counter = STREAMS.stream[stream].counters[FIELD_STATS_COUNTS_ROW * FIELD_STATS_ROW + column];
    atomicMax(inverseCulprit, STREAMS.stream[streamOf(channel, shard)].inverseCulprit);
    addToTotal(FIRST_COUNT + which, Wide(counter.low, counter.high, 0u, 0u));
}

// There is a task for each count of each shard, and for each batch of shards of each pair up to the top scale's.
void addUpChannel(uint channel, uint topScale) {
    for (uint word = THREAD; word < TOTALS * WORDS_A_TOTAL; word += THREADS) bins[word] = 0u;
    if (THREAD == 0u) inverseCulprit = 0u;
    barrier();
    uint pairs = topScale * PAIRS_A_ROW, pairTasks = pairs * (pc.bank.shards / SHARDS_A_BATCH);
    for (uint task = THREAD; task < pairTasks + (COUNTS * pc.bank.shards); task += THREADS) {
        if (task < pairTasks) {
            addBatchOfPairs(streamOf(channel, (task / pairs) * SHARDS_A_BATCH), FIRST_PAIR + (task % pairs));
        } else {
            addCount(channel, (task - pairTasks) / COUNTS, (task - pairTasks) % COUNTS);
        }
    }
    barrier();
    if (THREAD < pairs) addInUnitsOfTopScale(FIRST_PAIR + THREAD, topScale);
    barrier();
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
    Channel channel = channelAt(index, true);
    bool hasSlot = slotFollows(index, true);
    uint topScale = fieldStatsImplScale(uvec2(~channel.leastKey, channel.greatestKey));
    addUpChannel(index, topScale);
    Sums sums = Sums(totalOf(FIRST_SUM + SUM), totalOf(FIRST_SUM + SQUARES));
    Counts counts = Counts(countOf(FINITE), countOf(INVALID), countOf(ZEROS), countOf(OUT_OF_RANGE), ~inverseCulprit);
    // The bins are free again after this.
    barrier();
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
