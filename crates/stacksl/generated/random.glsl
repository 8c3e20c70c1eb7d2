// Helpers for StackSL's random words. See math.glsl for the layout of this file.

// The "lowbias32" integer permutation.
uvec4 stacksl_avalanche(uvec4 h) {
    h = (h ^ (h >> 16)) * 0x7feb352du;
    h = (h ^ (h >> 15)) * 0x846ca68bu;
    return h ^ (h >> 16);
}

// Four numbers in [0, 1), each depending on every bit of the key. Each word has its own salt.
vec4 stacksl_uniform(uvec4 key, uint salt) {
    uvec4 h = stacksl_avalanche(key + uvec4(0x243f6a88u, 0x85a308d3u, 0x13198a2eu, 0x03707344u));
    h = stacksl_avalanche(h + (h.x + h.y + h.z + h.w + salt * 0x9e3779b9u));
    return vec4(h >> 8) * (1.0 / 16777216.0);
}

vec4 stacksl_normals(vec4 seed) {
    vec4 u = stacksl_uniform(floatBitsToUint(seed), 2u);
    vec2 radius = sqrt(max(-2.0 * log(1.0 - u.xy), 0.0));
    vec2 angle = (u.zw - 0.5) * 6.2831855;
    return vec4(radius * cos(angle), radius * sin(angle));
}

vec4 stacksl_direction(vec4 seed) {
    vec4 u = stacksl_uniform(floatBitsToUint(seed), 3u);
    float z = 2.0 * u.x - 1.0;
    float angle = (u.y - 0.5) * 6.2831855;
    return vec4(sqrt(max(1.0 - z * z, 0.0)) * vec2(cos(angle), sin(angle)), z, 0.0);
}
