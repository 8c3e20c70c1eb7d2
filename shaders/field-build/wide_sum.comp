#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require

// Needs int64 and subgroup arithmetic, and has no push block.
layout(local_size_x = 1) in;

layout(binding = 0) buffer Sum { int64_t sum; };

void main() {
    sum += int64_t(subgroupAdd(3)) << 40;
}
