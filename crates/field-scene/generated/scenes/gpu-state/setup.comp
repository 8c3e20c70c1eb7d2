#version 450
#extension GL_EXT_buffer_reference : require
// Scatters the anchors evenly over a disc, and puts a particle at rest on each.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Setup {
    Vec4s state;
    Vec4s anchors;
    uint count;
} pc;

const float RADIUS = 0.86;
const float HALF_DEPTH = 0.25;
const float TAU = 6.28318531;

// In [0, 1).
float random(uint n) {
    n = (n ^ (n >> 16)) * 0x85ebca6bu + 0x9e3779b9u;
    n = (n ^ (n >> 13)) * 0xc2b2ae35u;
    n = (n ^ (n >> 16)) * 0x85ebca6bu;
    return float(n >> 8) / 16777216.0;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    float radius = RADIUS * sqrt(random(3u * i));
    float angle = TAU * random(3u * i + 1u);
    float z = HALF_DEPTH * (2.0 * random(3u * i + 2u) - 1.0);
    vec4 anchor = vec4(radius * cos(angle), radius * sin(angle), z, 0.0);

    pc.anchors.a[i] = anchor;
    pc.state.a[2u * i] = anchor;
    pc.state.a[2u * i + 1u] = vec4(0.0);
}
