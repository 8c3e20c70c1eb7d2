#version 450
#extension GL_EXT_buffer_reference : require
// Starts each body on a circular orbit, in rings of varying density.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Setup {
    Vec4s bodies;
    uint count;
} pc;

{% property "fieldRandom" %}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    vec2 u = vec2(fieldPhilox(uvec4(i, 0, 0, 0), uvec2(2, 0)).xy >> 8u) / 16777216.0;
    float radius = mix(0.14, 0.92, pow(u.x, 0.7));
    radius += 0.006 * sin(110.0 * radius);
    vec2 outward = vec2(cos(6.28318531 * u.y), sin(6.28318531 * u.y));
    pc.bodies.a[i] = vec4(radius * outward, vec2(-outward.y, outward.x) * inversesqrt(radius));
}
