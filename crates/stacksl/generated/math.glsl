// Helpers for StackSL's arithmetic words. The lowering copies out the functions that a program uses, so
// each stands alone between blank lines, below those that it calls. Their CPU twins are in
// crates/stacksl/src/cpu/. None calls step(), which a global variable of that common name would hide.

vec4 stacksl_div(vec4 a, vec4 b) {
    return a / mix(b, vec4(1e-5), lessThan(abs(b), vec4(1e-5)));
}

// Without the abs(), a driver may add what follows to `a` first, and lose its low bits to a large whole part.
vec4 stacksl_fract(vec4 a) {
    return abs(fract(a));
}

// A GPU's 41 / 41 can fall just short of 1, which would leave a whole divisor as the remainder.
vec4 stacksl_mod(vec4 a, vec4 b) {
    b = mix(b, vec4(1.0), lessThan(abs(b), vec4(1e-5)));
    vec4 rest = a - b * floor(a / b);
    return mix(rest, vec4(0.0), equal(rest, b));
}

// GLSL leaves a negative base and 0^0 undefined, and drivers differ. This follows C.
vec4 stacksl_pow(vec4 a, vec4 b) {
    vec4 size = pow(abs(a), b);
    vec4 flipped = mix(size, -size, equal(fract(0.5 * b), vec4(0.5)));
    vec4 negative = mix(vec4(uintBitsToFloat(0x7fc00000u)), flipped, equal(b, floor(b)));
    return mix(mix(size, negative, lessThan(a, vec4(0.0))), vec4(1.0), equal(b, vec4(0.0)));
}

vec4 stacksl_atan2(vec4 y, vec4 x) {
    return mix(atan(y, x), vec4(0.0), equal(abs(x) + abs(y), vec4(0.0)));
}

vec4 stacksl_smooth(vec4 a) {
    vec4 t = clamp(a, 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

vec4 stacksl_ramp(vec4 x, vec4 lo, vec4 hi) {
    return mix(clamp((x - lo) / (hi - lo), 0.0, 1.0), vec4(greaterThanEqual(x, lo)), equal(lo, hi));
}

vec4 stacksl_pulse(vec4 x, vec4 centre, vec4 width) {
    return 1.0 - stacksl_smooth(abs(x - centre) / max(abs(width), 1e-5));
}

bvec4 stacksl_true(vec4 a) {
    return greaterThanEqual(abs(a), vec4(0.5));
}

vec3 stacksl_unit(vec3 v) {
    // Scaled first, so that the squares neither overflow nor vanish.
    float largest = max(max(abs(v.x), abs(v.y)), abs(v.z));
    float scale = largest > 1e15 ? 1e-25 : largest < 1e-15 ? 1e25 : 1.0;
    return largest < 1.17549435e-38 ? vec3(0.0) : normalize(v * scale);
}

vec4 stacksl_polar(vec4 a) {
    return vec4(length(a.xy), stacksl_atan2(a.yyyy, a.xxxx).x, a.zw);
}

vec4 stacksl_rotate(vec4 a, float angle) {
    float c = cos(angle);
    float s = sin(angle);
    return vec4(a.x * c - a.y * s, a.x * s + a.y * c, a.zw);
}

float stacksl_box(vec3 c, vec3 extent) {
    vec3 q = abs(c) - extent;
    return length(max(q, 0.0)) + min(max(max(q.x, q.y), q.z), 0.0);
}

vec4 stacksl_smin(vec4 a, vec4 b, vec4 k) {
    vec4 width = max(abs(k), 1e-5);
    vec4 overlap = max(width - abs(a - b), 0.0) / width;
    return min(a, b) - 0.25 * width * overlap * overlap;
}
