#version 450
// Offers a flip to each spin on the squares of one colour, by Metropolis's rule.

layout(local_size_x = 16, local_size_y = 8) in;

layout(binding = 0) buffer IsDown { uint a[]; } isDown;

layout(push_constant) uniform Sweep {
    int colour;
    uint serial;
    uint seed;
    float temperature;
} pc;

#include "lattice.glsl"
{% property "fieldRandom" %}

void main() {
    ivec2 thread = ivec2(gl_GlobalInvocationID.xy);
    ivec2 site = ivec2((2 * thread.x) + ((thread.y + pc.colour) % 2), thread.y);
    if (site.x >= N || site.y >= N) return;

    float cost = -2.0 * energyAt(site);
    if (fieldRandomUniform(pc.seed, uint(indexOf(site)), pc.serial).x < exp(-cost / pc.temperature)) {
        isDown.a[indexOf(site)] ^= 1u;
    }
}
