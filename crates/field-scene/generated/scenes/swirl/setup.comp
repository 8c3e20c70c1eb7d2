#version 450
#extension GL_EXT_buffer_reference : require
// Gives each star its orbit and its looks.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Setup {
    Vec4s seeds;
    uint count;
} pc;

{% property "fieldRandom" %}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    vec4 u = vec4(fieldPhilox(uvec4(i, 0, 0, 0), uvec2(1, 0)) >> 8u) / 16777216.0;
    // Dense in the middle, and thinning out with no edge.
    float radius = 0.005 + 0.66 * pow(-log(1.0 - 0.995 * u.x), 0.58);
    float size = 0.004 + 0.006 * pow(u.z, 40.0);
    pc.seeds.a[i] = vec4(0.72 * radius, 6.28318531 * u.y, size, u.w);
}
