#version 450
// Each channel's mean is its figure for one spin.

layout(local_size_x = 16, local_size_y = 8) in;

layout(binding = 0) readonly buffer IsDown { uint a[]; } isDown;

#include "lattice.glsl"
{% property "fieldStats" %}

const uint MAGNETISATION = 0u;
const uint ENERGY = 1u;

void main() {
    ivec2 site = ivec2(gl_GlobalInvocationID.xy);
    if (site.x >= N || site.y >= N) return;
    fieldStatsRecord(MAGNETISATION, spinAt(site));
    // Two spins share each bond.
    fieldStatsRecord(ENERGY, 0.5 * energyAt(site));
}
