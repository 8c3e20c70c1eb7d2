#version 450
// Carries twinkling specks along, which draws them out into streamlines, and the mouse's ink with them.

layout(local_size_x = 16, local_size_y = 8) in;

#include "velocity.glsl"
{% property "fieldRandom" %}

layout(binding = 1) uniform sampler2D last;
layout(binding = 2, rg16f) writeonly uniform image2D next;

layout(push_constant) uniform Step {
    vec4 mouse;
    float dt;
    uint serial;
} pc;

const int SPECK_TEXELS = 2;
const uint TWINKLE_RUNS = 128u;     // from one flash of a speck to the next
const float SPECK_RENEWAL = 0.025;  // the share of the old specks that new ones replace in a run
const float INK_KEPT = 0.997;
const float NIB_RADIUS = 0.015;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(next);
    if (any(greaterThanEqual(texel, size))) return;
    vec2 place = (vec2(texel) + 0.5) / vec2(size);
    vec2 carried = textureLod(last, place - (pc.dt * flowAt(place)), 0.0).rg;

    uvec2 speck = uvec2(texel / SPECK_TEXELS);
    uint phase = (fieldRandomBits(0u, speck.x, speck.y).x + pc.serial) % TWINKLE_RUNS;
    float flash = phase < (TWINKLE_RUNS / 2u) ? 1.0 : -1.0;
    float nib = pc.mouse.z * smoothstep(-NIB_RADIUS, 0.0, -distance(place, pc.mouse.xy));
    imageStore(next, texel, vec4(mix(carried.r, flash, SPECK_RENEWAL), max(INK_KEPT * carried.g, 3.0 * nib), 0.0, 0.0));
}
