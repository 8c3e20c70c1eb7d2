#version 450
#extension GL_EXT_buffer_reference : require
// A streak along each body's motion, coloured from the statistics. No scale is written here: change the law of
// gravity, and the colours still span the whole population.

layout(std430, buffer_reference) readonly buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Draw {
    Vec4s bodies;
    float aspect;
} pc;

{% property "fieldStats" %}

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const vec3 PALETTE[5] = vec3[](
    vec3(0.02, 0.45, 0.6), vec3(0.12, 0.2, 0.95), vec3(0.7, 0.12, 0.6), vec3(1.0, 0.25, 0.1), vec3(1.0, 0.7, 0.25));

void main() {
    vec4 body = pc.bodies.a[uint(gl_VertexIndex) / 6u];
    corner = CORNERS[uint(gl_VertexIndex) % 6u];

    float speed = max(length(body.zw), 1e-9);
    float rank = 3.999 * fieldStatsCdf(0u, speed);
    colour = mix(PALETTE[int(rank)], PALETTE[int(rank) + 1], fract(rank));

    float median = fieldStatsSmoothedQuantile(0u, 0u, 0.5, 30.0);
    float reach = median > 0.0 ? 0.012 * min(speed / median, 3.0) : 0.012;
    vec2 ahead = body.zw / speed;
    vec2 point = body.xy + corner.x * reach * ahead + corner.y * 0.0025 * vec2(-ahead.y, ahead.x);

    vec2 fit = vec2(min(1.0, 1.0 / pc.aspect), -min(1.0, pc.aspect));
    gl_Position = vec4(point * fit, 0.0, 1.0);
}
