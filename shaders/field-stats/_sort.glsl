// Few values are sorted by one workgroup, in the memory of the bins. That is exact, and quicker than rounds of counting.
// Twin: src/twins/rounds.rs.

const uint MOST_SORTED = 2048u;
shared uint gathered;

// The places after the values are filled with a key that no finite value has.
void gatherKeys(Source source) {
    fillBins(~0u);
    if (THREAD == 0u) gathered = 0u;
    barrier();
    for (uint index = THREAD / ROW_THREADS; index < source.tiles; index += ROWS) {
        Tile tile = tileOf(source.channel, index);
        for (uint n = 0u; 4u * n * ROW_THREADS < tile.values; n++) {
            Quad quad = loadQuad(source.channel, tile, n);
            uint place = quad.count != 0u ? atomicAdd(gathered, min(quad.count, 4u)) : 0u;
            [[unroll]] for (uint i = 0u; i < 4u; i++) {
                if (i < quad.count) bins[min(place + i, BINS - 1u)] = quad.keys[i];
            }
        }
    }
    barrier();
}

// A bitonic sort. `length` is a power of two.
void sortKeys(uint length) {
    for (uint run = 2u; run <= length; run *= 2u) {
        for (uint distance = run / 2u; distance != 0u; distance /= 2u) {
            for (uint pair = THREAD; pair < length / 2u; pair += THREADS) {
                uint first = 2u * pair - (pair & (distance - 1u)), second = first + distance;
                uint lesser = min(bins[first], bins[second]), greater = max(bins[first], bins[second]);
                bool rises = (first & run) == 0u;
                bins[first] = rises ? lesser : greater;
                bins[second] = rises ? greater : lesser;
            }
            barrier();
        }
    }
}

void settleBySorting(Source source, inout Targets targets) {
    if (source.kept == 0u) return;
    gatherKeys(source);
    sortKeys(1u << (findMSB(source.kept - 1u) + 1));
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint key = bins[targets.target[i].rank];
        targets.target[i].entry = FieldStatsEntry(key, key, binsUpTo(key - 1u, source.kept), binsUpTo(key, source.kept));
    }
}
