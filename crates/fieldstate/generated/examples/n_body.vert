#version 450
// A dot for each body: blue for those of one cloud, and amber for the other's.
layout(binding = 0) readonly buffer Bodies { vec4 a[]; } bodies;

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

void main() {
    corner = 2.0 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1.0;
    colour = gl_InstanceIndex % 2 == 0 ? vec3(0.25, 0.55, 1.0) : vec3(1.0, 0.55, 0.15);
    gl_Position = vec4(0.7 * bodies.a[gl_InstanceIndex].xy + 0.01 * corner, 0.0, 1.0);
}
