// Integers of 128 bits in two's complement, with the lowest word first.
#define Wide uvec4

uvec2 widen(uint a) { return uvec2(a, int(a) >> 31); }
Wide widen(uvec2 a) { return Wide(a, uvec2(int(a.y) >> 31)); }
bool isNegative(Wide a) { return int(a.w) < 0; }

uvec2 plus(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }

Wide plus(Wide a, Wide b) {
    uint carry = 0u;
    [[unroll]] for (int i = 0; i < 4; i++) {
        uint first, second;
        a[i] = uaddCarry(uaddCarry(a[i], b[i], first), carry, second);
        carry = first + second;
    }
    return a;
}

Wide negated(Wide a) { return plus(~a, Wide(1u, 0u, 0u, 0u)); }
Wide minus(Wide a, Wide b) { return plus(a, negated(b)); }
Wide magnitude(Wide a) { return isNegative(a) ? negated(a) : a; }

Wide times(Wide a, uint factor) {
    uvec4 highs, lows;
    umulExtended(a, uvec4(factor), highs, lows);
    return plus(lows, Wide(0u, highs.xyz));
}

// It rounds down.
Wide shiftedRight(Wide a, uint bits) {
    uint sign = isNegative(a) ? ~0u : 0u;
    bits = min(bits, 127u);
    if ((bits & 64u) != 0u) a = Wide(a.zw, sign, sign);
    if ((bits & 32u) != 0u) a = Wide(a.yzw, sign);
    uint rest = bits % 32u;
    return rest == 0u ? a : (a >> rest) | (Wide(a.yzw, sign) << (32u - rest));
}

float toFloat(Wide a) {
    const float word = 4294967296.0;
    vec4 words = vec4(magnitude(a));
    precise float size = ((words.w * word + words.z) * word + words.y) * word + words.x;
    return isNegative(a) ? -size : size;
}

// The bits of value * 2^power. A GPU's own arithmetic might flush a denormal result to zero.
uint bitsTimesPowerOfTwo(float value, int power) {
    const uint mantissaBits = 23u, leadingOne = 1u << mantissaBits, infinity = 0x7f800000u;
    uint bits = floatBitsToUint(value), sign = bits & 0x80000000u;
    int ownExponent = int((bits & infinity) >> mantissaBits), exponent = ownExponent + power;
    if (ownExponent == 0) return 0u;
    if (exponent >= 255) return sign | infinity;
    uint mantissa = bits % leadingOne;
    if (exponent >= 1) return sign | (uint(exponent) << mantissaBits) | mantissa;
    uint halves = (leadingOne | mantissa) >> min(-exponent, 31);
    return sign | ((halves + 1u) / 2u);
}
