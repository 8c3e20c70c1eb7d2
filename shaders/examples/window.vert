#version 450
// One dot a point, seen along y.

layout(binding = 0) readonly buffer Points { vec4 a[]; } points;
layout(push_constant) uniform View { float aspect; } pc;

layout(location = 0) out vec3 colour;

void main() {
    vec4 point = points.a[gl_VertexIndex];
    colour = mix(vec3(0.15, 0.45, 1.0), vec3(1.0, 0.6, 0.15), smoothstep(40.0, 180.0, point.w));
    vec2 fit = vec2(min(1.0, 1.0 / pc.aspect), -min(1.0, pc.aspect));
    gl_Position = vec4((point.xz - vec2(0.0, 25.0)) / 27.0 * fit, 0.0, 1.0);
    gl_PointSize = 1.0;
}
