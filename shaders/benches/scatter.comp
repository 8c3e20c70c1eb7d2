#version 450
// Gives each spring a random phase, so that the speeds keep one smooth distribution at every step.
#include "_particles.glsl"

// Three numbers between -0.5 and 0.5.
vec3 uniform3(inout uint seed) {
    uvec3 bits = uvec3(hash(seed), hash(seed + 1u), hash(seed + 2u));
    seed += 3u;
    return vec3(bits >> 8) / 16777216.0 - 0.5;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    uint seed = 15u * (pc.first + i);
    vec3 anchor = uniform3(seed);
    vec3 offset = 0.5 * (uniform3(seed) + uniform3(seed));
    vec3 velocity = uniform3(seed) + uniform3(seed);
    pc.anchors.a[i] = vec4(anchor, 0.0);
    pc.heat.a[i] = vec4(length(velocity));
    pc.state.a[2u * i] = pc.previous.a[2u * i] = vec4(anchor + offset, 0.0);
    pc.state.a[2u * i + 1u] = pc.previous.a[2u * i + 1u] = vec4(velocity, 0.0);
}
