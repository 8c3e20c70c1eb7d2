// The reduce pass's first dispatch: it counts every value into the first round's bins, and adds up the moments.
#include "_reduce.glsl"
#include "_first_bins.glsl"
#include "_sums.glsl"

void countFour(uvec4 bits, bvec4 valid) {
    // No value lies past the extremes unless memory was damaged, but a write past `bins` could end the device.
    [[unroll]] for (int i = 0; i < 4; i++) if (valid[i]) atomicAdd(bins[uint(zeroBin + binFromZero(bits[i])) % BINS], 1u);
    addToSums(scaled(mix(uvec4(0u), bits, valid), exponent));
}

shared uint extremes[2];

void main() {
    uint pages = pagesOfChannel(), first = gl_WorkGroupID.y, count = 0u;
    uint extreme = FieldWords(pc.counters).word[fieldStatsImplLine(CHANNEL, t / 2u % FIELD_STATS_SHARDS) + t % 2u];
    if (t == 0u && first == 0u) FieldWords(pc.scratch).word[scratchAt() + OPEN_ROUND] = 1u;
    if (t <= LIMBS) limbs[t] = 0u;
    if (t < 2u) extremes[t] = 0u;
    clearBins();
    do {
        listTiles(first, pages);
        if (t < 2u * FIELD_STATS_SHARDS) atomicMax(extremes[t % 2u], extreme);
        barrier();
        planFirstRound(uvec2(extremes[0], extremes[1]));
        countTiles();
        count += tileValues;
    } while ((first += SHARES * THREADS) < tilesOf(pages));
    if (count == 0u) return;
    shareSums();
    if (t <= LIMBS) atomicAdd(SharedWords(pc.scratch).word[scratchAt() + t], t == LIMBS ? count : carriedLimb(t));
    addBinsToRow();
}
