// The reduce pass's second dispatch. A row's first workgroup finds the target ranks among the counted bins. Usually
// that settles them, and it publishes the results; otherwise the row counts again, in finer bins, until it does.
#include "_reduce.glsl"
#define FIELD_STATS_RESULTS SharedWords
#include "_sketch.glsl"
#include "_first_bins.glsl"
#include "_sums.glsl"
#include "_targets.glsl"

// A round resolves at least three bits of a key, so this bound is never reached.
const uint MOST_ROUNDS = 16u;
shared uint needsRound, hasSlots;

#include "_publish.glsl"

void countFour(uvec4 bits, bvec4 valid) {
    [[unroll]] for (int i = 0; i < 4; i++) if (valid[i]) countInRanges(bits[i]);
}

// Nothing else may write this: one thread can be far past the last barrier before another has read it.
shared uint handedOver;

uint fromFirstThread(uint value) {
    barrier();
    if (t == 0u) handedOver = value;
    barrier();
    return handedOver;
}

void takeBinsFromRow() {
    SharedWords scratch = SharedWords(pc.scratch);
    uint totals[BINS_EACH];
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) totals[i] = scratch.word[scratchAt() + SCRATCH_BINS + i * THREADS + t];
    if (t <= ARRIVED) {
        if (t <= LIMBS) limbs[t] = scratch.word[scratchAt() + t];
        scratch.word[scratchAt() + t] = 0u;
    }
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) {
        bins[i * THREADS + t] = totals[i];
        scratch.word[scratchAt() + SCRATCH_BINS + i * THREADS + t] = 0u;
    }
}

// Narrows the targets by the round's bins, and then publishes the results or opens the next round.
void finishRound(uint roundNumber, uint pages) {
    bool isFirst = roundNumber == 1u, hasSlot = followsChannel(t);
    uvec2 counted = isFirst ? loadCounters() : uvec2(0u);
    takeBinsFromRow();
    if (t == 0u) needsRound = hasSlots = 0u;
    if (isFirst) mergeCounters(counted);
    barrier();
    uint count = isFirst ? limbs[LIMBS] : figures[FIELD_STATS_KEPT];
    if (narrowTargets(isFirst, max(count, 1u)) && count != 0u) atomicOr(needsRound, 1u);
    if (hasSlot) atomicOr(hasSlots, 1u);
    if (isFirst && t == THREADS - 1u) finishFigures(count);
    barrier();
    bool isSettled = needsRound == 0u;
    if (isSettled && t == 0u) atomicExchange(SharedWords(pc.scratch).word[scratchAt() + OPEN_ROUND], 0u);
    UNROLL for (uint i = 0u; i < 2u; i++) {
        uvec4 entry = isSettled ? published(entries[i], count) : entries[i];
        UNROLL for (uint word = 0u; word < 4u; word++) bins[8u * t + 4u * i + word] = entry[word];
    }
    barrier();
    store(pc.results);
    if (isSettled) {
        if (pc.snapshot != uvec2(0u)) store(pc.snapshot);
        emptyChannel(pages);
        if (hasSlots != 0u) {
            groupMemoryBarrier();
            barrier();
            if (hasSlot) moveSlot(t);
        }
    } else {
        if (isFirst && t < MOST_ROUNDS) SharedWords(pc.scratch).word[scratchAt() + CLAIMS + t] = 0u;
        memoryBarrierBuffer();
        barrier();
        if (t == 0u) atomicExchange(SharedWords(pc.scratch).word[scratchAt() + OPEN_ROUND], roundNumber + 1u);
    }
}

uint claimShare(uint roundNumber) {
    return fromFirstThread(t == 0u ? atomicAdd(SharedWords(pc.scratch).word[scratchAt() + CLAIMS + roundNumber], 1u) : 0u);
}

// Counts as many shares of a later round as it can claim, and returns whether those were the last to be done.
bool helpWithRound(uint roundNumber, uint pages) {
    uint share = claimShare(roundNumber), shares = 0u;
    if (share >= SHARES) return false;
    memoryBarrierBuffer();
    SharedWords results = SharedWords(pc.results);
    if (t < FIELD_STATS_SKETCH) figures[t] = results.word[resultAt() + t];
    UNROLL for (uint i = 0u; i < 2u; i++) entries[i] = fieldStatsImplEntry(results, resultAt(), min(2u * t + i, pc.targets - 1u));
    listRanges(results.word[resultAt() + FIELD_STATS_KEPT]);
    clearBins();
    do {
        for (uint first = share; first < tilesOf(pages); first += SHARES * THREADS) {
            listTiles(first, pages);
            countTiles();
        }
        shares++;
    } while (pc.patience != 0u && (share = claimShare(roundNumber)) < SHARES);
    barrier();
    addBinsToRow();
    memoryBarrierBuffer();
    barrier();
    uint done = fromFirstThread(t == 0u ? atomicAdd(SharedWords(pc.scratch).word[scratchAt() + ARRIVED], shares) + shares : 0u);
    if (done != SHARES) return false;
    memoryBarrierBuffer();
    return true;
}

// The open round, if one after `last` opens in time, and otherwise 0.
uint awaitRound(uint last) {
    uint open = last;
    for (uint look = 0u; t == 0u && look <= pc.patience && open == last; look++) open = FieldLiveWords(pc.scratch).word[scratchAt() + OPEN_ROUND];
    return fromFirstThread(open == last ? 0u : open);
}

// Workgroups claim shares, and the one that finishes a round always goes on to the next. Waiting is thus only an
// offer to help, and nothing depends on any two workgroups running at the same time.
void main() {
    uint pages = pagesOfChannel();
    uint roundNumber = pc.followsCount && gl_WorkGroupID.y == 0u ? 1u : awaitRound(1u);
    while (roundNumber != 0u && roundNumber < MOST_ROUNDS) {
        if (roundNumber == 1u || helpWithRound(roundNumber, pages)) {
            finishRound(roundNumber, pages);
            if (needsRound == 0u) return;
        }
        roundNumber = pc.patience == 0u ? 0u : awaitRound(roundNumber);
    }
}
