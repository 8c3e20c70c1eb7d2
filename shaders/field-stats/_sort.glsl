// Few values are sorted by one workgroup, in the memory of the bins. That is exact, and quicker than rounds of counting.
// Twin: src/twins/rounds.rs.

const uint MOST_SORTED = 2048u;
shared uint gathered;

// The places after the values, up to `length`, are filled with a key that no finite value has.
void gatherKeys(Source source, uint to, uint length) {
    for (uint place = source.kept + THREAD; place < length; place += THREADS) bins[to + place] = ~0u;
    if (THREAD == 0u) gathered = 0u;
    barrier();
    for (uint index = THREAD / ROW_THREADS; index < source.tiles; index += ROWS) {
        Tile tile = tileOf(source.channel, index);
        for (uint n = 0u; 4u * n * ROW_THREADS < tile.values; n++) {
            Quad quad = loadQuad(source.channel, tile, n);
            uint place = quad.count != 0u ? atomicAdd(gathered, min(quad.count, 4u)) : 0u;
            [[unroll]] for (uint i = 0u; i < 4u; i++) {
                if (i < quad.count) bins[to + min(place + i, MOST_SORTED - 1u)] = quad.keys[i];
            }
        }
    }
    barrier();
}

// Merges sorted runs of `run` keys in pairs. A key's new place is its own, plus the keys of the other run that go before it.
// A thread takes one key of each run, so that its two searches overlap.
void mergeRuns(uint from, uint to, uint length, uint run) {
    for (uint index = THREAD; index < length / 2u; index += THREADS) {
        uint inRun = index & (run - 1u), pairStart = 2u * (index - inRun);
        uvec2 runStarts = from + pairStart + uvec2(0u, run);
        uvec2 keys = uvec2(bins[runStarts.x + inRun], bins[runStarts.y + inRun]);
        // Of equal keys, those of the first run go first.
        uvec2 ends = runStarts.yx;
        for (uint stride = run / 2u; stride != 0u; stride /= 2u) {
            if (bins[ends.x + stride - 1u] < keys.x) ends.x += stride;
            if (bins[ends.y + stride - 1u] <= keys.y) ends.y += stride;
        }
        if (bins[ends.x] < keys.x) ends.x++;
        if (bins[ends.y] <= keys.y) ends.y++;
        uvec2 places = to + pairStart + inRun + (ends - runStarts.yx);
        bins[places.x] = keys.x;
        bins[places.y] = keys.y;
    }
    barrier();
}

// The keys go back and forth between two stretches of the bins, and end in the first.
void sortKeys(Source source) {
    uint merges = uint(findMSB(source.kept - 1u) + 1), length = 1u << merges, from = (merges % 2u) * MOST_SORTED;
    gatherKeys(source, from, length);
    for (uint run = 1u; run < length; run *= 2u) {
        mergeRuns(from, MOST_SORTED - from, length, run);
        from = MOST_SORTED - from;
    }
}

void settleBySorting(Source source, inout Targets targets) {
    if (source.kept == 0u) return;
    sortKeys(source);
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint key = bins[targets.target[i].rank];
        targets.target[i].entry = FieldStatsEntry(key, key, binsUpTo(key - 1u, source.kept), binsUpTo(key, source.kept));
    }
}
