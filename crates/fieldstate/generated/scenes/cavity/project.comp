#version 450
// Lets the pressure act on the velocity.

layout(local_size_x = 16, local_size_y = 8) in;

#include "pressure.glsl"
{% property "fieldStats" %}

layout(binding = 2) writeonly buffer Next { vec2 a[]; } next;

const uint RESIDUAL = 0u;
const uint SPEED = 1u;

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (cell.x >= N || cell.y >= N) return;
    vec2 gradient = float(N) * (pressureAt(cell) - vec2(pressureAt(cell - RIGHT), pressureAt(cell - UP)));
    vec2 projected = velocity.a[indexOf(cell)] - gradient;
    next.a[indexOf(cell)] = projected;

    fieldStatsRecord(RESIDUAL, abs(residualAt(cell)));
    fieldStatsRecord(SPEED, length(projected));
}
