#version 450
// The streamlines, coloured by speed, under the ink.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

#include "velocity.glsl"

layout(binding = 1) uniform sampler2D dye;
layout(push_constant) uniform Look { vec3 ink; } pc;

const vec3 STILL = vec3(0.03, 0.06, 0.16);
const vec3 SLOW = vec3(0.08, 0.48, 0.66);
const vec3 FAST = vec3(1.0, 0.86, 0.52);
const float STREAK_CONTRAST = 3.5;

void main() {
    vec2 dyed = textureLod(dye, uv, 0.0).rg;
    float pace = sqrt(length(flowAt(uv)) / LID_SPEED);
    vec3 water = mix(mix(STILL, SLOW, smoothstep(0.0, 0.5, pace)), FAST, smoothstep(0.42, 0.95, pace));
    // Specks that hardly move stay sharp, and would outshine the streaks.
    float streak = clamp(STREAK_CONTRAST * min(pace + 0.05, 0.6) * dyed.r, -0.6, 0.6);
    colour = vec4(mix(water * (1.0 + streak), pc.ink, 1.0 - exp(-dyed.g)), 1.0);
}
