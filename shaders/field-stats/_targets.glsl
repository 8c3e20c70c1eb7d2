// The ranks that a sketch pins down, and how closely. Twin: src/twins/targets.rs.

const uint MOST_TARGETS = 768u, TARGETS_A_THREAD = MOST_TARGETS / THREADS;

struct Target {
    uint rank;
    uint neighbourRank;    // of the target before it
    FieldStatsEntry entry; // the run of values that is known to hold it
};

// This thread's targets. A smaller sketch leaves the last threads with copies of its last.
struct Targets { Target target[TARGETS_A_THREAD]; };

uint targetIndex(uint i) { return THREAD * TARGETS_A_THREAD + i; }

// Targets crowd toward both ends, as a t-digest's centroids do, and a small population has one for each value.
uint rankOf(uint index, uint kept) {
    uint targets = HEADER.targets;
    index = min(index, targets - 1u);
    uint fromEnd = min(index, targets - 1u - index);
    uint spare = kept - targets, skipped = fieldStatsImplShareOf(HEADER.targetShares[fromEnd], spare);
    if (kept <= targets) return min(index, max(kept, 1u) - 1u);
    return fromEnd == index ? fromEnd + skipped : kept - 1u - (fromEnd + skipped);
}

Targets startTargets(Source source) {
    Targets targets;
    FieldStatsEntry everything = FieldStatsEntry(source.channel.leastKey, source.channel.greatestKey, 0u, source.kept);
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint index = targetIndex(i);
        targets.target[i] = Target(rankOf(index, source.kept), rankOf(max(index, 1u) - 1u, source.kept), everything);
    }
    return targets;
}

// Whether a run of values comes within a rank of the quantile at one in `parts`, from either end.
bool holdsQuantile(uint tail, uint values, uint kept, uint parts) { return tail <= kept / parts + 1u && kept / parts <= tail + values; }

// Whether an entry holds too many different values. This depends on the entry alone, so that its targets agree.
bool isCoarse(FieldStatsEntry entry, uint kept) {
    uint tail = min(entry.below, kept - entry.upTo), values = entry.upTo - entry.below;
    // In the default sketch it may hold 0.6% of all the values, and a fifth of those beyond it down to a tail of 1e-5.
    const uint partsOfAll = 167u, partsOfTail = 5u, partsOfAllInFarTail = 500000u, fewest = 4u;
    uint allowed = max(clamp(tail / partsOfTail, kept / partsOfAllInFarTail, kept / partsOfAll), fewest);
    // The two far quantiles with a bound of their own get under a tenth. Asking that everywhere would cost most data a round.
    const uint strictPartsOfTail = 11u, strictFewest = 2u;
    bool isStrict = holdsQuantile(tail, values, kept, 10000u) || holdsQuantile(tail, values, kept, 100000u);
    if (isStrict) allowed = max(tail / strictPartsOfTail, strictFewest);
    return entry.lowest != entry.highest && values > allowed * (MOST_TARGETS / HEADER.targets);
}
