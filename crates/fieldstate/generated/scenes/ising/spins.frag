#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

layout(binding = 0) readonly buffer IsDown { uint a[]; } isDown;

#include "lattice.glsl"

const vec3 UP = vec3(0.07, 0.11, 0.2);
const vec3 DOWN = vec3(1.0, 0.72, 0.3);

void main() {
    colour = vec4(spinAt(ivec2(uv * float(N))) > 0.0 ? UP : DOWN, 1.0);
}
