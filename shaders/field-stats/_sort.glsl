// Few values are sorted by one workgroup, in the memory of the bins. That is exact, and quicker than rounds of counting.
// Twin: src/twins/rounds.rs.

const uint MOST_SORTED = 2048u;
// It is above the key of every finite value, and one can still be added to it.
const uint PADDING_KEY = ~0u - 1u;
shared uint gathered;

// The places after the values, up to `length`, are padded.
void gatherKeys(Source source, uint to, uint length) {
    for (uint place = source.kept + THREAD; place < length; place += THREADS) bins[to + place] = PADDING_KEY;
    if (THREAD == 0u) gathered = 0u;
    barrier();
    // So few values leave the tiles nearly empty, and all tiles are read at once.
    uint threadsATile = max(THREADS / source.tiles, 1u);
    for (uint task = THREAD; task < source.tiles * threadsATile; task += THREADS) {
        Tile tile = tileOf(source.channel, task / threadsATile);
        for (uint index = task % threadsATile; 4u * index < tile.values; index += threadsATile) {
            Quad quad = loadQuad(source.channel, tile, index);
            uint place = atomicAdd(gathered, min(quad.count, 4u));
            [[unroll]] for (uint i = 0u; i < 4u; i++) {
                if (i < quad.count) bins[to + min(place + i, MOST_SORTED - 1u)] = quad.keys[i];
            }
        }
    }
    barrier();
}

// How many keys of the sorted run that starts at `firstBin` are below `limit`.
uint keysBelow(uint limit, uint firstBin, const uint run) {
    uint end = firstBin;
    UNROLL for (uint stride = run / 2u; stride != 0u; stride /= 2u) {
        if (bins[end + stride - 1u] < limit) end += stride;
    }
    return (end - firstBin) + uint(bins[end] < limit);
}

// A key's new place is its place in its run, plus the keys of the other runs that go before it.
uint mergedPlace(uint from, uint length, const uint run, const uint runs, uint place, uint key) {
    uint inRun = place & (run - 1u), ownStart = place - inRun;
    uint newPlace = (place & ~((runs * run) - 1u)) + inRun;
    UNROLL for (uint other = 1u; other < runs; other++) {
        uint start = ownStart ^ (other * run);
        // Of equal keys, those of an earlier run go first.
        uint before = keysBelow(key + uint(start < ownStart), from + start, run);
        newPlace += start < length ? before : 0u;
    }
    return newPlace;
}

// Merges sorted runs of `run` keys, `runs` at a time, and leaves `from` at the result. A thread takes two keys, so that
// all their searches overlap.
void mergeRuns(inout uint from, uint length, const uint run, const uint runs) {
    if (run >= length) return;
    uint to = MOST_SORTED - from;
    for (uint index = THREAD; index < length / 2u; index += THREADS) {
        uvec2 places = uvec2(index, index + (length / 2u));
        uvec2 keys = uvec2(bins[from + places.x], bins[from + places.y]);
        places.x = mergedPlace(from, length, run, runs, places.x, keys.x);
        places.y = mergedPlace(from, length, run, runs, places.y, keys.y);
        bins[to + places.x] = keys.x;
        bins[to + places.y] = keys.y;
    }
    barrier();
    from = to;
}

// The keys go back and forth between two stretches of the bins, and end in the first.
void sortKeys(Source source) {
    uint doublings = uint(findMSB(source.kept - 1u) + 1), merges = (doublings + 1u) / 2u;
    uint length = 1u << doublings, from = (merges % 2u) * MOST_SORTED;
    gatherKeys(source, from, length);
    // Each merge waits for the one before, so a few wide ones are quicker than many in pairs. They are written out and
    // take `const` sizes, without which a small step takes up to half as long again on an H100.
    mergeRuns(from, length, 1u, 4u);
    mergeRuns(from, length, 4u, 4u);
    mergeRuns(from, length, 16u, 4u);
    mergeRuns(from, length, 64u, 4u);
    mergeRuns(from, length, 256u, 4u);
    mergeRuns(from, length, 1024u, MOST_SORTED / 1024u);
}

void settleBySorting(Source source, inout Targets targets) {
    if (source.kept == 0u) return;
    sortKeys(source);
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint rank = targets.target[i].rank, key = bins[rank];
        bool isTied = (rank != 0u && bins[rank - 1u] == key) || (rank + 1u != source.kept && bins[rank + 1u] == key);
        uvec2 ranks = isTied ? uvec2(binsUpTo(key - 1u, source.kept), binsUpTo(key, source.kept)) : uvec2(rank, rank + 1u);
        targets.target[i].entry = FieldStatsEntry(key, key, ranks.x, ranks.y);
    }
}
