#version 450
// Points the header at the bank and the seed of the next pass. Before a step's first pass, it also clears the bank.
layout(local_size_x = 256) in;
#include "field_lanes.glsl"
#include "_layout.glsl"

layout(std430, buffer_reference, buffer_reference_align = 16) buffer HeaderStart { FieldStatsBank bank; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 quad[]; };

layout(std430, push_constant) uniform Push {
    FieldStatsBank bank;
    uvec2 header;
    // How much of each buffer to clear, in fours of words. The streams follow the tallies in one buffer.
    uint tallyQuads, pageTableQuads, pageStateQuads;
} pc;

void clear(uvec2 address, uint quads) {
    uint threads = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint i = gl_GlobalInvocationID.x; i < quads; i += threads) Quads(address).quad[i] = uvec4(0u);
}

void main() {
    if (gl_GlobalInvocationID.x == 0u) HeaderStart(pc.header).bank = pc.bank;
    clear(pc.bank.tallies, pc.tallyQuads);
    clear(pc.bank.pageTable, pc.pageTableQuads);
    clear(pc.bank.pageStates, pc.pageStateQuads);
}
