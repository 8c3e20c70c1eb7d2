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

// Each merge waits for the one before, so a few wide ones are quicker than many in pairs.
const uint RUNS_A_MERGE = 4u;

// The keys that a merge reads: `count` of them from the bin `first` on, in sorted runs of `run`.
struct Runs { uint first, count, run; };

uint keysBelow(uint limit, uint firstBin, uint run) {
    uint end = firstBin;
    UNROLL for (uint stride = run / 2u; stride != 0u; stride /= 2u) {
        if (bins[end + stride - 1u] < limit) end += stride;
    }
    return (end - firstBin) + uint(bins[end] < limit);
}

// A key's new place is its place in its run, plus the keys of the other runs that go before it.
uint mergedPlace(Runs runs, uint place, uint key) {
    uint merged = min(RUNS_A_MERGE, MOST_SORTED / runs.run), inRun = place % runs.run, ownStart = place - inRun;
    uint newPlace = (place - (place % (merged * runs.run))) + inRun;
    UNROLL for (uint other = 1u; other < merged; other++) {
        uint start = ownStart ^ (other * runs.run);
        // Of equal keys, those of an earlier run go first.
        uint before = keysBelow(key + uint(start < ownStart), runs.first + start, runs.run);
        newPlace += start < runs.count ? before : 0u;
    }
    return newPlace;
}

// A thread takes two keys, so that all their searches overlap.
void mergeRuns(Runs runs, uint to) {
    for (uint index = THREAD; index < runs.count / 2u; index += THREADS) {
        uvec2 places = uvec2(index, index + (runs.count / 2u));
        uvec2 keys = uvec2(bins[runs.first + places.x], bins[runs.first + places.y]);
        places = uvec2(mergedPlace(runs, places.x, keys.x), mergedPlace(runs, places.y, keys.y));
        bins[to + places.x] = keys.x;
        bins[to + places.y] = keys.y;
    }
    barrier();
}

// The keys go back and forth between two stretches of the bins, and end in the first.
void sortKeys(Source source) {
    uint doublings = uint(findMSB(source.kept - 1u) + 1), doublingsAMerge = uint(findMSB(RUNS_A_MERGE));
    uint merges = (doublings + doublingsAMerge - 1u) / doublingsAMerge;
    uint length = 1u << doublings, from = (merges % 2u) * MOST_SORTED;
    gatherKeys(source, from, length);
    UNROLL for (uint run = 1u; run < MOST_SORTED; run *= RUNS_A_MERGE) {
        if (run < length) {
            mergeRuns(Runs(from, length, run), MOST_SORTED - from);
            from = MOST_SORTED - from;
        }
    }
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
