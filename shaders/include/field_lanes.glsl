// What the probe and the stats share: lanes that act together, ordered keys, and hashing.
#ifndef FIELD_LANES_GLSL
#define FIELD_LANES_GLSL
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(std430, buffer_reference, buffer_reference_align = 4) buffer FieldWords { uint word[]; };
// For words that other invocations change while we run.
layout(std430, buffer_reference, buffer_reference_align = 4) coherent volatile buffer FieldLiveWords { uint word[]; };

// Only compute shaders are sure to have subgroups; elsewhere each lane acts alone. That also keeps a helper
// invocation, whose writes are dropped, from ever acting for others.
// Use no subgroup arithmetic: with NVIDIA's driver 580, subgroupMax in a loop can give garbage.
//
// Without maximal reconvergence, lanes that parted at a branch need not meet again. So a leader is chosen by the same
// ballot that counts its peers, and whoever takes a value from a leader must cope with its absence.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define FIELD_FROM_ONE(v) subgroupBroadcastFirst(v)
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
#define FIELD_FROM_ONE(v) (v)
#define FIELD_LANES_WHERE(b) uvec4(b)
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(lanes.x, 0u); }
#define FIELD_FROM_FIRST_OF(lanes, v) (v)
#endif

#if defined(GL_COMPUTE_SHADER)
uint fieldIndex();
#define FIELD_ORDINAL() fieldIndex()
#define FIELD_IS_HELPER() false
#elif defined(GL_FRAGMENT_SHADER)
#define FIELD_ORDINAL() ((uint(gl_FragCoord.y) << 16) | uint(gl_FragCoord.x))
#define FIELD_IS_HELPER() gl_HelperInvocation
#else
#define FIELD_ORDINAL() uint(gl_VertexIndex)
#define FIELD_IS_HELPER() false
#endif

#define FIELD_PASTE_NOW(a, b) a##b
#define FIELD_PASTE(a, b) FIELD_PASTE_NOW(a, b)

// Keys compare as unsigned integers the way their floats do.
uint fieldKey(uint bits) { return bits ^ (uint(int(bits) >> 31) | 0x80000000u); }

uint fieldScramble(uint x) {
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return x ^ x >> 15;
}

// Atomics on one cache line run one after another, so counters come in 2^bits copies. This picks the subgroup's.
uint fieldShard(uint ordinal, uint bits) { return FIELD_FROM_ONE((ordinal >> 5) * 0x9e3779b1u) >> (32u - bits); }
#endif
