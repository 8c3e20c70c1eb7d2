#version 450
#extension GL_EXT_buffer_reference : require
// Six vertices a particle, pulled straight from the simulation's buffers.

layout(std430, buffer_reference) readonly buffer Vec4s { vec4 a[]; };
layout(std430, buffer_reference) readonly buffer Floats { float a[]; };

layout(push_constant) uniform Draw {
    Vec4s state;
    Floats heat;
    float aspect;   // width / height
    float radius;
    float strength;
} pc;

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const vec3 SLOW = vec3(0.12, 0.48, 1.0);
const vec3 FAST = vec3(1.2, 0.68, 0.1);

void main() {
    uint i = uint(gl_VertexIndex) / 6u;
    corner = CORNERS[uint(gl_VertexIndex) % 6u];
    colour = pc.strength * mix(SLOW, FAST, smoothstep(0.045, 0.067, pc.heat.a[i]));

    vec2 point = pc.state.a[2u * i].xy * 0.88 + corner * pc.radius;
    vec2 fit = vec2(min(1.0, 1.0 / pc.aspect), -min(1.0, pc.aspect));
    gl_Position = vec4(point * fit, 0.0, 1.0);
}
