//! A stand-in for a driver that does not reconverge.

/// Makes the GLSL after it act as on a device where lanes never meet again once one of them has done an atomic, which
/// Vulkan allows.
pub const PARTED_LANES: &str = "
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_shuffle : require
    bool hasLeft = false;
    uvec4 ballotOfPart(bool holds) {
        uvec4 left = subgroupBallot(hasLeft);
        return subgroupBallot(holds) & mix(~left, left, bvec4(hasLeft));
    }
    uint shuffleInPart(uint value, uint lane) {
        return mix(0xf0000007u, subgroupShuffle(value, lane), subgroupShuffle(hasLeft, lane) == hasLeft);
    }
    uvec2 shuffleInPart(uvec2 value, uint lane) {
        return uvec2(shuffleInPart(value.x, lane), shuffleInPart(value.y, lane));
    }
    ivec4 shuffleInPart(ivec4 value, uint lane) {
        return ivec4(shuffleInPart(uvec2(value.xy), lane), shuffleInPart(uvec2(value.zw), lane));
    }
    #define subgroupBallot ballotOfPart
    #define subgroupShuffle shuffleInPart
    #define subgroupBroadcastFirst(value) shuffleInPart(value, subgroupBallotFindLSB(ballotOfPart(true)))
    #define atomicAdd(word, amount) (hasLeft = true, atomicAdd(word, amount))
    #define atomicCompSwap(word, old, new) (hasLeft = true, atomicCompSwap(word, old, new))
";
