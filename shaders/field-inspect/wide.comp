#version 450
// The extremes of 64-bit values. They need atomics that only some devices have, so they are apart from the other helpers.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#include "_state.glsl"

layout(std430, buffer_reference, buffer_reference_align = 8) buffer Pairs { uint64_t pair[]; };

void fieldInspectRaiseWide(const uint at, const uint64_t key) {
    if (key > Pairs(ADDRESS).pair[at / 2u]) atomicMax(Pairs(ADDRESS).pair[at / 2u], key);
}

void fieldInspectWidenWide(const uint record, const uint shard, const uint lane, const uint64_t low, const uint64_t high) {
    uint line = fieldInspectExtremeLine(record, shard);
    fieldInspectRaiseWide(line + LOWEST + (2u * lane), ~low);
    fieldInspectRaiseWide(line + HIGHEST + (2u * lane), high);
}

// glslang leaves out what is never called.
void main() {
    fieldInspectWidenWide(0u, 0u, 0u, 0ul, 0ul);
}
