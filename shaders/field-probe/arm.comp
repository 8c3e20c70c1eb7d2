#version 450
// Readies a bank for the next step, and points the header at it.
layout(local_size_x = 256) in;
#include "field_lanes.glsl"
#include "_layout.glsl"

layout(std430, buffer_reference, buffer_reference_align = 16) writeonly buffer Quads { uvec4 quad[]; };

layout(std430, push_constant) uniform Push {
    uvec4 settings, sampling;
    Quads bank, header;
} pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (4u * i < FIELD_PROBE_BANK_LINES * FIELD_PROBE_LINE) pc.bank.quad[FIELD_PROBE_SPREAD(4u * i) / 4u] = uvec4(0u);
    if (i < 2u) pc.header.quad[i] = i == 0u ? pc.settings : pc.sampling;
}
