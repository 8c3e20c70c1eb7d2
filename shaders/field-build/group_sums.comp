#version 450

// Adds up each workgroup's values in workgroup memory.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Push { uint count; } pc;

shared float tile[gl_WorkGroupSize.x];

void main() {
    uint lane = gl_LocalInvocationIndex, i = gl_GlobalInvocationID.x;
    tile[lane] = i < pc.count ? values[i] : 0.0;
    for (uint reach = gl_WorkGroupSize.x / 2; reach > 0; reach /= 2) {
        barrier();
        if (lane < reach) tile[lane] += tile[lane + reach];
    }
    if (lane == 0) sums[gl_WorkGroupID.x] = tile[0];
}
