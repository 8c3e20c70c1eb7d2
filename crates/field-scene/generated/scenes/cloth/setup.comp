#version 450
// Lays the sheet out flat and at rest.

layout(local_size_x = 16, local_size_y = 4) in;

#include "sheet.glsl"

layout(binding = 0) writeonly buffer Points { vec4 a[]; } points;
layout(binding = 1) writeonly buffer Before { vec4 a[]; } before;

void main() {
    ivec2 knot = ivec2(gl_GlobalInvocationID.xy);
    if (!isInSheet(knot)) return;
    points.a[indexOf(knot)] = vec4(startOf(knot), 0.0);
    before.a[indexOf(knot)] = vec4(startOf(knot), 0.0);
}
