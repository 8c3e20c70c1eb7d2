// The lanes that act together: a subgroup, or each 32 lanes of a wider one. Outside compute shaders a lane is alone.
#ifdef GL_COMPUTE_SHADER
// Which 32 of the subgroup this lane belongs to. Compilers fold the product away where they know the size. A `?:` would
// be a branch, and SwiftShader's time to compile a loop grows steeply with the branches in it.
uint fieldStatsImplPart() { return (gl_SubgroupInvocationID / FIELD_STATS_LANES) * uint(gl_SubgroupSize > FIELD_STATS_LANES); }

uint fieldStatsImplLane() { return gl_SubgroupInvocationID - fieldStatsImplPart() * FIELD_STATS_LANES; }

uint fieldStatsImplAllLanes() { return ~0u >> (FIELD_STATS_LANES - min(gl_SubgroupSize, FIELD_STATS_LANES)); }

uint fieldStatsImplLanesWhere(bool holds) { return subgroupBallot(holds)[fieldStatsImplPart()]; }

#define FIELD_STATS_FROM_LANE(value, lane) subgroupShuffle(value, fieldStatsImplPart() * FIELD_STATS_LANES + (lane))
#else
uint fieldStatsImplLane() { return 0u; }
uint fieldStatsImplLanesWhere(bool holds) { return uint(holds); }
#define FIELD_STATS_FROM_LANE(value, lane) (value)
#endif

// How many of these lanes come before this one.
uint fieldStatsImplRankIn(uint lanes) { return uint(bitCount(lanes & ((1u << fieldStatsImplLane()) - 1u))); }

// Without maximal reconvergence, lanes that parted at a branch need not meet again after it.
bool fieldStatsImplAreHere(uint lanes) { return (fieldStatsImplLanesWhere(true) & lanes) == lanes; }

uint fieldStatsImplLanesAgreeing(bool holds) {
    uint lanes = fieldStatsImplLanesWhere(holds);
    return holds ? lanes : ~lanes;
}

// The lanes that name the same channel, which is from 0 to 64. A call has no loop on its common paths, since lavapipe
// counts the trips against those of the user's loops.
uint fieldStatsImplPeers(uint channel) {
    return fieldStatsImplLanesWhere(true)
        & fieldStatsImplLanesAgreeing((channel & 1u) != 0u) & fieldStatsImplLanesAgreeing((channel & 2u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 4u) != 0u) & fieldStatsImplLanesAgreeing((channel & 8u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 16u) != 0u) & fieldStatsImplLanesAgreeing((channel & 32u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 64u) != 0u);
}
