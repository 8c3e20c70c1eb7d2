#version 450
// Two paths of fractional Gaussian noise a workgroup, by circulant embedding: draw, scale and FFT in shared memory.
#extension GL_EXT_buffer_reference : require
{% property "fieldRandom" %}

layout(local_size_x = 128) in;

layout(std430, buffer_reference) readonly buffer Scales { float at[]; };
layout(std430, buffer_reference) readonly buffer Twiddles { vec2 at[]; };
layout(std430, buffer_reference) writeonly buffer Paths { float at[]; };

layout(push_constant) uniform Push {
    Scales scales;     // sqrt(eigenvalue / size), for each frequency
    Twiddles twiddles; // exp(-2 pi i k / size), for k below size / 2
    Paths paths;
    uvec2 seed;
    uint size;         // of the embedding: a power of two from 2 to 2,048
    uint pathLength;
    uint pathCount;
} pc;

shared vec2 values[2048];

void main() {
    uint pair = gl_WorkGroupID.x;
    uint first = gl_LocalInvocationIndex;
    uint stride = gl_WorkGroupSize.x;
    uint middle = pc.size / 2u;

    // In bit-reversed order, where frequencies k and k + middle are neighbours.
    for (uint k = first; k < middle; k += stride) {
        vec4 normals = fieldRandomNormal(pc.seed, uvec2(pair, 0u), uvec2(k, 0u));
        precise vec2 low = normals.xy * pc.scales.at[k];
        precise vec2 high = normals.zw * pc.scales.at[k + middle];
        uint at = bitfieldReverse(k) >> (32 - findLSB(pc.size));
        values[at] = low;
        values[at + 1u] = high;
    }
    barrier();

    for (uint span = 1u; span < pc.size; span *= 2u) {
        for (uint k = first; k < middle; k += stride) {
            uint within = k & (span - 1u);
            uint at = 2u * (k - within) + within;
            vec2 w = pc.twiddles.at[within * (middle / span)];
            vec2 even = values[at];
            vec2 odd = values[at + span];
            precise vec2 turned = vec2(w.x * odd.x - w.y * odd.y, w.x * odd.y + w.y * odd.x);
            precise vec2 sum = even + turned;
            precise vec2 difference = even - turned;
            values[at] = sum;
            values[at + span] = difference;
        }
        barrier();
    }

    // The real and the imaginary parts are independent paths.
    for (uint part = 0u; part < 2u && 2u * pair + part < pc.pathCount; part++) {
        for (uint t = first; t < pc.pathLength; t += stride) {
            pc.paths.at[(2u * pair + part) * pc.pathLength + t] = values[t][part];
        }
    }
}
