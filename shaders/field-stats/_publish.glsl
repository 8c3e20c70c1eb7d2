// Writes a settled sketch for shaders and for the host, and moves the smoothed quantiles. Twin: src/twins/rounds.rs.

// The entry as readers want it: in floats, and with a lone value at one point.
uvec4 published(FieldStatsEntry entry, uint kept) {
    if (kept == 0u) return uvec4(0u);
    if (entry.upTo - entry.below == 1u) {
        uint middle = entry.lowest + (entry.highest - entry.lowest) / 2u;
        entry.lowest = entry.highest = entry.below == 0u ? entry.lowest : (entry.upTo == kept ? entry.highest : middle);
    }
    return uvec4(bitsOfKey(entry.lowest), bitsOfKey(entry.highest), entry.below, entry.upTo);
}

// A result, with each entry as one vector. The host's memory takes wide writes from neighbouring threads far faster.
layout(std430, buffer_reference, buffer_reference_align = 16) coherent buffer ResultQuads {
    uvec4 beforeEntries[FIELD_STATS_BYTES_BEFORE_ENTRIES / 16u];
    uvec4 entries[];
};

void publishSketch(Source source, Targets targets) {
    Channel channel = source.channel;
    FieldStatsResult result = resultOf(channel.index), snapshot = snapshotOf(channel.index);
    bool hasSlot = slotFollows(channel.index, false);
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint index = targetIndex(i);
        if (index >= HEADER.targets) break;
        uvec4 entry = published(targets.target[i].entry, source.kept);
        ResultQuads(uvec2(result)).entries[index] = entry;
        if (hasSnapshot()) ResultQuads(uvec2(snapshot)).entries[index] = entry;
    }
    if (THREAD == 0u) {
        result.kept = source.kept;
        if (hasSnapshot()) snapshot.kept = source.kept;
    }
    if (!anyThread(hasSlot)) return;
    groupMemoryBarrier();
    barrier();
    if (hasSlot) {
        vec2 ends = uintBitsToFloat(uvec2(bitsOfKey(channel.leastKey), bitsOfKey(channel.greatestKey)));
        FieldStatsSketch sketch = FieldStatsSketch(result, HEADER.targets, source.kept, ends.x, ends.y);
        moveSlot(channel.finite != 0u, fieldStatsImplQuantile(sketch, quantileOfSlot()));
    }
}
