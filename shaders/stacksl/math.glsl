// Helpers for StackSL's arithmetic words. The lowering copies out the functions that a program uses, so
// each stands alone between blank lines, below those that it calls. Their CPU twins are in
// crates/stacksl/src/cpu/. None calls step(), which a global variable of that common name would hide.
//
// Where the twins work in double precision, these scale by a power of two, which changes no digit. `precise` keeps a
// driver from moving that scale to where it is too late.

// The magnitude's bits. They are 0 for zero alone, where a device may also find a denormal equal to 0.0.
uvec4 stacksl_size(vec4 a) {
    return floatBitsToUint(a) & 0x7fffffffu;
}

// `size`, which is not negative, with the sign of `a`.
vec4 stacksl_signed(vec4 size, vec4 a) {
    return uintBitsToFloat(floatBitsToUint(size) | (floatBitsToUint(a) & 0x80000000u));
}

// a * 2^90. A denormal's bits are its count of 2^-149, and are read as that because a device may flush it to zero.
vec4 stacksl_enlarged(vec4 a) {
    uvec4 size = stacksl_size(a);
    precise vec4 normal = a * exp2(90.0);
    return mix(normal, stacksl_signed(vec4(size) * exp2(90.0 - 149.0), a), lessThan(size, uvec4(1u << 23)));
}

// Scales a term of a ratio between `first` and `second`, since a device divides only by 2^-126 to 2^126.
vec4 stacksl_term(vec4 a, vec4 first, vec4 second) {
    precise vec4 reduced = a * 0.125;
    return mix(reduced, stacksl_enlarged(a), lessThan(max(abs(first), abs(second)), vec4(64.0)));
}

vec4 stacksl_div(vec4 a, vec4 b) {
    b = mix(b, vec4(1e-5), equal(stacksl_size(b), uvec4(0u)));
    return stacksl_term(a, a, b) / stacksl_term(b, a, b);
}

// Without the abs(), a driver may add what follows to `a` first, and lose its low bits to a large whole part.
vec4 stacksl_fract(vec4 a) {
    return abs(fract(a));
}

// (a * b) % modulus, for a and b under a modulus of 24 bits. Floats find the quotient to within 16, so what is left
// of the product fits a word.
uvec4 stacksl_times_mod(uvec4 a, uvec4 b, uvec4 modulus) {
    uvec4 quotient = uvec4(vec4(a) * vec4(b) / vec4(modulus));
    return (a * b - (quotient - 16u) * modulus) % modulus;
}

// (digits * 2^shift) % modulus, for numbers of 24 bits and a shift under 256. It has no loop, since lavapipe would
// count the trips against those of the user's loops.
uvec4 stacksl_shifted_mod(uvec4 digits, uvec4 shift, uvec4 modulus) {
    uvec4 rest = (digits << (shift % 8u)) % modulus;
    if (all(lessThan(shift, uvec4(8u)))) return rest;
    uvec4 power = (uvec4(1u) << (shift / 8u)) % modulus;
    power = stacksl_times_mod(power, power, modulus);
    power = stacksl_times_mod(power, power, modulus);
    power = stacksl_times_mod(power, power, modulus);
    return stacksl_times_mod(rest, power, modulus);
}

// In integers, since a - b * floor(a / b) loses a digit for each that the quotient has. A float's magnitude is
// digits * 2^(exponent - 150).
vec4 stacksl_mod(vec4 a, vec4 b) {
    b = mix(b, vec4(1.0), equal(stacksl_size(b), uvec4(0u)));
    uvec4 sizeA = stacksl_size(a), exponentA = max(sizeA >> 23, 1u), digitsA = sizeA - ((exponentA - 1u) << 23);
    uvec4 sizeB = stacksl_size(b), exponentB = max(sizeB >> 23, 1u), digitsB = sizeB - ((exponentB - 1u) << 23);
    uvec4 digits = stacksl_shifted_mod(digitsA, max(exponentA, exponentB) - exponentB, digitsB);
    precise vec4 rest = (vec4(digits) * exp2(-23.0)) * uintBitsToFloat(exponentB << 23);
    rest = mix(rest, abs(a), lessThan(sizeA, sizeB));
    rest = mix(rest, abs(b) - rest, lessThan(floatBitsToInt(a) ^ floatBitsToInt(b), ivec4(0)));
    rest = mix(stacksl_signed(rest, b), vec4(0.0), equal(rest, abs(b)));
    return mix(rest, vec4(uintBitsToFloat(0x7fc00000u)), greaterThanEqual(max(sizeA, sizeB), uvec4(0x7f800000u)));
}

// GLSL leaves a negative base undefined, and a base of 0 with a power that is not positive. This follows C.
vec4 stacksl_pow(vec4 a, vec4 b) {
    vec4 ofZero = mix(vec4(0.0), vec4(uintBitsToFloat(0x7f800000u)), lessThan(b, vec4(0.0)));
    vec4 size = mix(pow(abs(a), b), ofZero, equal(a, vec4(0.0)));
    vec4 flipped = mix(size, stacksl_signed(size, a), equal(fract(0.5 * b), vec4(0.5)));
    vec4 negative = mix(vec4(uintBitsToFloat(0x7fc00000u)), flipped, equal(b, floor(b)));
    return mix(mix(flipped, negative, lessThan(a, vec4(0.0))), vec4(1.0), equal(b, vec4(0.0)));
}

// A negative power divides by the base, so there a zero is replaced as it is in a division.
vec4 stacksl_safe_pow(vec4 a, vec4 b) {
    vec4 ofZero = mix(vec4(0.0), vec4(1e-5), lessThan(b, vec4(0.0)));
    return stacksl_pow(mix(abs(a), ofZero, equal(a, vec4(0.0))), b);
}

vec4 stacksl_atan2(vec4 y, vec4 x) {
    vec4 angle = atan(stacksl_term(y, x, y), stacksl_term(x, x, y));
    return mix(angle, vec4(0.0), equal(stacksl_size(x) | stacksl_size(y), uvec4(0u)));
}

// Drivers work it out from exponentials, which cancel for a small argument and overflow for a large one.
vec4 stacksl_tanh(vec4 a) {
    vec4 series = a * (1.0 - a * a * (1.0 / 3.0 - a * a * (2.0 / 15.0)));
    vec4 value = mix(tanh(a), series, lessThan(abs(a), vec4(0.1)));
    return mix(value, sign(a), greaterThan(abs(a), vec4(10.0)));
}

// A driver's own may be a + (b - a) * t, which loses a small b beside a large a.
vec4 stacksl_mix(vec4 a, vec4 b, vec4 t) {
    precise vec4 blend = a * (1.0 - t) + b * t;
    return blend;
}

vec4 stacksl_smooth(vec4 a) {
    vec4 t = clamp(a, 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

vec4 stacksl_ramp(vec4 x, vec4 lo, vec4 hi) {
    vec4 at = stacksl_term(x, lo, hi), start = stacksl_term(lo, lo, hi), end = stacksl_term(hi, lo, hi);
    return mix(clamp((at - start) / (end - start), 0.0, 1.0), vec4(greaterThanEqual(at, start)), equal(start, end));
}

vec4 stacksl_pulse(vec4 x, vec4 centre, vec4 width) {
    return stacksl_smooth(stacksl_ramp(-abs(x - centre), -abs(width), vec4(0.0)));
}

bvec4 stacksl_true(vec4 a) {
    return greaterThanEqual(abs(a), vec4(0.5));
}

// What to divide a vector by, so that its squares neither overflow nor vanish. A long one stays longer than 1, or
// its small lanes would vanish too.
float stacksl_scale(vec4 v) {
    float largest = max(max(abs(v.x), abs(v.y)), max(abs(v.z), abs(v.w)));
    return largest > exp2(80.0) ? exp2(70.0) : largest > exp2(40.0) ? exp2(40.0) : largest < exp2(-40.0) ? exp2(-90.0) : 1.0;
}

vec4 stacksl_moderate(vec4 v) {
    float scale = stacksl_scale(v);
    precise vec4 reduced = v * (1.0 / scale);
    return mix(reduced, stacksl_enlarged(v), bvec4(scale < 1.0));
}

float stacksl_length(vec4 v) {
    return length(stacksl_moderate(v)) * stacksl_scale(v);
}

float stacksl_length2(vec2 v) {
    return stacksl_length(vec4(v, 0.0, 0.0));
}

float stacksl_length3(vec3 v) {
    return stacksl_length(vec4(v, 0.0));
}

vec3 stacksl_unit(vec3 v) {
    v = stacksl_moderate(vec4(v, 0.0)).xyz;
    return v == vec3(0.0) ? vec3(0.0) : normalize(v);
}

vec4 stacksl_polar(vec4 a) {
    return vec4(stacksl_length2(a.xy), stacksl_atan2(a.yyyy, a.xxxx).x, a.zw);
}

vec4 stacksl_rotate(vec4 a, float angle) {
    float c = cos(angle);
    float s = sin(angle);
    return vec4(a.x * c - a.y * s, a.x * s + a.y * c, a.zw);
}

float stacksl_box(vec3 c, vec3 extent) {
    vec3 q = abs(c) - extent;
    return stacksl_length3(max(q, 0.0)) + min(max(max(q.x, q.y), q.z), 0.0);
}

vec4 stacksl_smin(vec4 a, vec4 b, vec4 k) {
    vec4 width = abs(k);
    vec4 overlap = stacksl_div(max(width - abs(a - b), 0.0), width);
    return min(a, b) - 0.25 * width * overlap * overlap;
}
