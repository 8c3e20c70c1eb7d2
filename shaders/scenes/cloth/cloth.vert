#version 450
// Two triangles for each square of the sheet.

#include "sheet.glsl"

layout(binding = 0) readonly buffer Points { vec4 a[]; } points;

layout(push_constant) uniform Look {
    mat4 viewProjection;
    vec3 eye;
    vec3 colour;
} pc;

layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 toEye;
layout(location = 2) flat out vec4 flatPaint;
layout(location = 3) out vec4 tint;

const int SQUARES_A_CHECK = 7;
const vec3 ACROSS_RIBBON = vec3(0.0, -0.03, 0.01);

// A single row is drawn as a ribbon.
vec3 pointAt(ivec2 knot) {
    ivec2 nearest = clamp(knot, ivec2(0), ivec2(COLUMNS - 1, ROWS - 1));
    return points.a[indexOf(nearest)].xyz + (ROWS == 1 ? float(knot.y) * ACROSS_RIBBON : vec3(0.0));
}

void main() {
    int number = gl_VertexIndex / 6;
    ivec2 square = ivec2(number % (COLUMNS - 1), number / (COLUMNS - 1));
    ivec2 knot = square + cornerOf(gl_VertexIndex);
    vec3 point = pointAt(knot);

    normal = cross(pointAt(knot + ivec2(0, 1)) - pointAt(knot - ivec2(0, 1)), pointAt(knot + ivec2(1, 0)) - pointAt(knot - ivec2(1, 0)));
    toEye = pc.eye - point;
    ivec2 isDyed = 1 - ((square / SQUARES_A_CHECK) % 2);
    flatPaint = vec4(mix(vec3(0.93, 0.9, 0.84), pc.colour, sqrt(0.5 * float(isDyed.x + isDyed.y))), 1.0);
    tint = vec4(1.0);
    gl_Position = pc.viewProjection * vec4(point, 1.0);
}
