// Combines the values that any peers give one channel in one call into a partial. Twin: src/twins/partial.rs.
// It takes shuffles alone: NVIDIA's driver 580 can miscompile subgroup arithmetic in a loop.

struct FieldStatsPartial {
    uint finiteLanes, invalidLanes, zeroLanes;
    uvec2 extremes; // the inverse of the least key, and the greatest key
    uint scale;
    ivec3 sums;     // of the terms
};

#ifdef GL_COMPUTE_SHADER
// Peers join blocks of 1, 2, 4… lanes in pairs. All the peers in a block hold the block's result, so any one in the
// neighbouring block will do as a partner. Where there is none, this gives the lane itself.
uint fieldStatsImplPartner(uint peers, uint blockLanes) {
    uint neighbours = ((1u << blockLanes) - 1u) << ((fieldStatsImplLane() ^ blockLanes) & ~(blockLanes - 1u));
    return (peers & neighbours) != 0u ? uint(findMSB(peers & neighbours)) : fieldStatsImplLane();
}

uvec2 fieldStatsImplJoin(uvec2 extremes, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return extremes;
    return max(extremes, FIELD_STATS_FROM_LANE(extremes, fieldStatsImplPartner(peers, blockLanes)));
}

ivec3 fieldStatsImplJoin(ivec3 sums, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return sums;
    uint partner = fieldStatsImplPartner(peers, blockLanes);
    return sums + FIELD_STATS_FROM_LANE(sums, partner) * int(partner != fieldStatsImplLane());
}

#define FIELD_STATS_JOIN_ALL(figure, peers) \
    figure = fieldStatsImplJoin(figure, peers, 1u); \
    figure = fieldStatsImplJoin(figure, peers, 2u); \
    figure = fieldStatsImplJoin(figure, peers, 4u); \
    figure = fieldStatsImplJoin(figure, peers, 8u); \
    figure = fieldStatsImplJoin(figure, peers, 16u)
#else
#define FIELD_STATS_JOIN_ALL(figure, peers)
#endif

// `bits` are zero where the value is not finite. All peers take the same way through this, so none can part.
FieldStatsPartial fieldStatsImplCombine(uint peers, uint bits, bool isFinite) {
    FieldStatsPartial partial;
    partial.finiteLanes = peers & fieldStatsImplLanesWhere(isFinite);
    partial.invalidLanes = peers & ~partial.finiteLanes;
    partial.zeroLanes = partial.finiteLanes & fieldStatsImplLanesWhere(bits == 0u);
    uint key = fieldKey(bits);
    partial.extremes = isFinite ? uvec2(~key, key) : uvec2(0u);
    FIELD_STATS_JOIN_ALL(partial.extremes, peers);
    partial.scale = fieldStatsImplScale(partial.extremes);
    partial.sums = fieldStatsImplTerms(fieldStatsImplUnits(bits, partial.scale));
    FIELD_STATS_JOIN_ALL(partial.sums, peers);
    return partial;
}
