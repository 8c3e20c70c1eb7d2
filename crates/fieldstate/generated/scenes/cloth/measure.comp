#version 450
// Shows how far the iterations have got.

layout(local_size_x = 16, local_size_y = 4) in;

#include "sheet.glsl"
{% property "stretch" %}

layout(binding = 0) readonly buffer Points { vec4 a[]; } points;

void main() {
    ivec2 knot = ivec2(gl_GlobalInvocationID.xy);
    ivec2 other = knot + ivec2(1, 0);
    if (!isInSheet(other)) return;
    stretch((distance(points.a[indexOf(knot)].xyz, points.a[indexOf(other)].xyz) / LINK) - 1.0);
}
