// Philox-4x32-10 and its distributions, with the same bits as the field-rng crate on any device.
//
// A driver's log, sqrt, division and fma differ between devices. So the floats here come only from integer
// operations, exact conversions, and separate adds and multiplies under `precise`. None is ever denormal.
#ifndef FIELD_RANDOM_GLSL
#define FIELD_RANDOM_GLSL

// bits / 2^32. Each half converts exactly, which leaves the rounding to the add.
float fieldRandom_fraction(uint bits) {
    precise float value = float(bits >> 16) * (1.0 / 65536.0) + float(bits & 0xFFFFu) * (1.0 / 4294967296.0);
    return value;
}

float fieldRandom_log2(float value) {
    // value = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    int exponent = (floatBitsToInt(value) - 0x3F3504F3) >> 23;
    precise float f = intBitsToFloat(floatBitsToInt(value) - (exponent << 23)) - 1.0;
    precise float p = 1.2310968e-1;
    p = p * f - 2.0586188e-1;
    p = p * f + 2.1607822e-1;
    p = p * f - 2.3916988e-1;
    p = p * f + 2.8790325e-1;
    p = p * f - 3.6069328e-1;
    p = p * f + 4.8091075e-1;
    p = p * f - 7.2134745e-1;
    p = p * f + 1.442695;
    p = p * f + float(exponent);
    return p;
}

#pragma field_public(FIELD_RANDOM_GLSL)
uvec4 fieldPhilox(uvec4 counter, uvec2 key) {
    for (int pass = 0; pass < 10; pass++) {
        uvec2 high, low;
        umulExtended(uvec2(0xD2511F53u, 0xCD9E8D57u), counter.xz, high, low);
        counter = uvec4(high.y ^ counter.y ^ key.x, low.y, high.x ^ counter.w ^ key.y, low.x);
        key += uvec2(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

// An integer below `bound`, or 0 if that is 0.
uint fieldBelowFromBits(uint bits, uint bound) {
    uint high, low;
    umulExtended(bits, bound, high, low);
    return high;
}

// Uniform between 0 and 1, and never either.
float fieldUniformFromBits(uint bits) {
    precise float value = float((bits >> 8) | 1u) * (1.0 / 16777216.0);
    return value;
}

// The standard normal's quantile at (bits + 1/2) / 2^32, which is within 6.34 of zero.
float fieldNormalFromBits(uint bits) {
    bool upper = bits >= 0x80000000u;
    uint outside = (upper ? ~bits : bits) * 2u + 1u;
    // x is the chance of a value nearer to zero. The quantile over x is a smooth function of w.
    precise float x = fieldRandom_fraction(0u - outside);
    precise float oneMinusXSquared = fieldRandom_fraction(outside) * (1.0 + x);
    precise float w = -fieldRandom_log2(oneMinusXSquared);
    precise float p;
    if (w < 8.0) {
        w = w - 4.0;
        p = -3.7163855e-10;
        p = p * w + 4.737813e-10;
        p = p * w + 5.157654e-8;
        p = p * w - 4.062928e-7;
        p = p * w - 2.2196261e-6;
        p = p * w + 6.797704e-5;
        p = p * w - 4.8027435e-4;
        p = p * w - 3.46931e-3;
        p = p * w + 2.3928216e-1;
        p = p * w + 2.2179198;
    } else {
        w = w - 19.5;
        p = -7.9238127e-16;
        p = p * w + 1.857059e-14;
        p = p * w - 5.4168712e-14;
        p = p * w - 1.2347132e-12;
        p = p * w + 2.2777825e-11;
        p = p * w - 1.090361e-9;
        p = p * w + 4.00592e-8;
        p = p * w - 1.2554722e-6;
        p = p * w + 4.1697847e-5;
        p = p * w - 1.6937887e-3;
        p = p * w + 1.3442911e-1;
        p = p * w + 4.968612;
    }
    precise float size = p * x;
    return upper ? size : -size;
}

// Four independent values for each seed, stream and index. A uvec2 is a 64-bit number, low word first.
uvec4 fieldRandomBits(uvec2 seed, uvec2 stream, uvec2 index) {
    return fieldPhilox(uvec4(index, stream), seed);
}

vec4 fieldRandomUniform(uvec2 seed, uvec2 stream, uvec2 index) {
    uvec4 bits = fieldRandomBits(seed, stream, index);
    return vec4(fieldUniformFromBits(bits.x), fieldUniformFromBits(bits.y),
                fieldUniformFromBits(bits.z), fieldUniformFromBits(bits.w));
}

vec4 fieldRandomNormal(uvec2 seed, uvec2 stream, uvec2 index) {
    uvec4 bits = fieldRandomBits(seed, stream, index);
    return vec4(fieldNormalFromBits(bits.x), fieldNormalFromBits(bits.y),
                fieldNormalFromBits(bits.z), fieldNormalFromBits(bits.w));
}

uvec4 fieldRandomBits(uint seed, uint stream, uint index) {
    return fieldRandomBits(uvec2(seed, 0u), uvec2(stream, 0u), uvec2(index, 0u));
}

vec4 fieldRandomUniform(uint seed, uint stream, uint index) {
    return fieldRandomUniform(uvec2(seed, 0u), uvec2(stream, 0u), uvec2(index, 0u));
}

vec4 fieldRandomNormal(uint seed, uint stream, uint index) {
    return fieldRandomNormal(uvec2(seed, 0u), uvec2(stream, 0u), uvec2(index, 0u));
}
#pragma field_private

#endif
