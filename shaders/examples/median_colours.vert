#version 450
#extension GL_EXT_buffer_reference : require
// A dot for each body, coloured by its speed against the median of all the speeds.

layout(std430, buffer_reference) readonly buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Draw {
    Vec4s bodies; // position in xy, velocity in zw
} pc;

{% property "fieldStats" %}

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const vec3 SLOWER = vec3(0.15, 0.5, 1.3);
const vec3 TYPICAL = vec3(1.0);
const vec3 FASTER = vec3(1.3, 0.5, 0.1);
const float HALF_LIFE = 30.0; // in steps

void main() {
    vec4 body = pc.bodies.a[uint(gl_VertexIndex) / 6u];
    corner = CORNERS[uint(gl_VertexIndex) % 6u];

    // State slot 0 follows channel 0. It is 0 until a step has been recorded.
    float median = fieldStatsSmoothedQuantile(0u, 0u, 0.5, HALF_LIFE);
    float excess = median > 0.0 ? length(body.zw) / median - 1.0 : 0.0;
    colour = mix(TYPICAL, excess < 0.0 ? SLOWER : FASTER, smoothstep(0.0, 0.06, abs(excess)));

    gl_Position = vec4(body.xy + 0.007 * corner, 0.0, 1.0);
}
