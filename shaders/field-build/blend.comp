#version 450
// Every kind of descriptor, declared with OpenGL's habit of numbering each kind from 0.

layout(local_size_x = 2) in;

layout(binding = 0) uniform Mixture {
    float share;
    vec3 tint;
    float offsets[2];
} mixture;
layout(binding = 1) uniform Nameless { int row; };
uniform float gain = 2.0;

layout(binding = 0) uniform sampler2D first;
layout(binding = 1) uniform texture2D second;
layout(binding = 2) uniform sampler how;
layout(binding = 0, r32f) writeonly uniform image2D result;

void main() {
    uint x = gl_GlobalInvocationID.x;
    float one = texelFetch(first, ivec2(x, 0), 0).r;
    float other = textureLod(sampler2D(second, how), vec2(0.5), 0.0).r;
    imageStore(result, ivec2(x, row), vec4((gain * mix(one, other, mixture.share)) + mixture.tint.z + mixture.offsets[x]));
}
