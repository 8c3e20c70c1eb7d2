// Moves each target into the bin that holds its rank. Twin: src/twins/rounds.rs.

FieldStatsEntry narrowed(Target target, Round thisRound) {
    // The bins hold only the values within zones, so ranks in them differ from true ones by those between the zones.
    uint firstBin = firstBinOf(zonesOfKeys(uvec4(target.entry.lowest), thisRound.zones).x);
    uint uncounted = target.entry.below - countBeforeBin(firstBin);
    uint bin = min(binsUpTo(target.rank - uncounted, BINS), BINS - 1u);

    uint zone = zoneOfBin(bin, thisRound.zones), shift = shiftOf(zoneRules[zone]);
    uint lowest = ((zoneLows[zone] >> shift) + (bin - firstBinOf(zone))) << shift, highest = lowest + ((1u << shift) - 1u);
    // Before the first round, an entry runs from the channel's least value to its greatest.
    uint least = thisRound.isFirst ? target.entry.lowest : zoneLeast[zone];
    uint greatest = thisRound.isFirst ? target.entry.highest : zoneGreatest[zone];
    return FieldStatsEntry(max(lowest, least), min(highest, greatest), uncounted + countBeforeBin(bin), uncounted + bins[bin]);
}

// The bins must hold all of the round's counts. Returns whether any target needs another round.
bool narrowTargets(inout Targets targets, Round thisRound, uint kept) {
    accumulateBins();
    bool needsMore = false;
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        if (thisRound.isFirst || isCoarse(targets.target[i].entry, kept)) {
            targets.target[i].entry = narrowed(targets.target[i], thisRound);
            needsMore = needsMore || isCoarse(targets.target[i].entry, kept);
        }
    }
    return anyThread(needsMore);
}
