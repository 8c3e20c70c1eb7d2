#version 450
// Moves each point for one substep as if it were alone. Its velocity is how far it got in the last one.

layout(local_size_x = 16, local_size_y = 4) in;

#include "sheet.glsl"

layout(binding = 0) buffer Points { vec4 a[]; } points;
layout(binding = 1) buffer Before { vec4 a[]; } before;

layout(push_constant) uniform Substep {
    vec3 wind;
    float drag;
    float dt;
} pc;

const vec3 GRAVITY = vec3(0.0, -9.81, 0.0);

void main() {
    ivec2 knot = ivec2(gl_GlobalInvocationID.xy);
    if (!isInSheet(knot)) return;
    vec3 point = points.a[indexOf(knot)].xyz;
    vec3 velocity = (point - before.a[indexOf(knot)].xyz) / pc.dt;
    velocity += pc.dt * (GRAVITY + (pc.drag * (pc.wind - velocity)));
    before.a[indexOf(knot)] = vec4(point, 0.0);
    points.a[indexOf(knot)] = vec4(point + (pc.dt * velocity), 0.0);
}
