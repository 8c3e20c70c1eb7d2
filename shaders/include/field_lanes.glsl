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
#else
#define FIELD_FROM_ONE(v) (v)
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
#endif
