#version 450
// Writes a program's header, and clears its records if a step begins.
#include "_layout.glsl"
layout(local_size_x = 256) in;

layout(push_constant) uniform Push {
    Header header;
    uvec2 address;
    uint clearedEnd; // the word after the records, or 0
} pc;

void main() {
    if (gl_GlobalInvocationID.x == 0u) HeaderBlock(pc.address).header = pc.header;
    uint quad = (TRAIL_LENGTHS / 4u) + gl_GlobalInvocationID.x;
    if (4u * quad < pc.clearedEnd) Quads(pc.address).quad[quad] = uvec4(0u);
}
