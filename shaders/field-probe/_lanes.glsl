// The lanes of a subgroup as masks. Outside compute shaders a lane is alone.
#ifdef GL_COMPUTE_SHADER
#define FIELD_LANES_WHERE(b) subgroupBallot(b)

// How many lanes a mask has, and how many of them come before this one.
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(subgroupBallotBitCount(lanes), subgroupBallotExclusiveBitCount(lanes)); }

// The lowest lane in a mask, or all ones if it is empty. AMD's compiler in Mesa 22.3 fails on subgroupBallotFindLSB
// of a mask that differs by lane.
uint fieldFirstLane(uvec4 lanes) {
    uvec4 firsts = uvec4(findLSB(lanes)) | uvec4(0u, 32u, 64u, 96u);
    return min(min(firsts.x, firsts.y), min(firsts.z, firsts.w));
}

// The value that the first lane of a mask has. It is undefined if that lane is not here.
#define FIELD_FROM_FIRST_OF(lanes, v) subgroupShuffle(v, fieldFirstLane(lanes))
#else
#define FIELD_LANES_WHERE(b) uvec4(b)
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(lanes.x, 0u); }
#define FIELD_FROM_FIRST_OF(lanes, v) (v)
#endif

// Atomics on one cache line run one after another, so counters come in 2^bits copies. This picks the subgroup's.
uint fieldShard(uint ordinal, uint bits) { return FIELD_FROM_ONE((ordinal >> 5) * 0x9e3779b1u) >> (32u - bits); }
