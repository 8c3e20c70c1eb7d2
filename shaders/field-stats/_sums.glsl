// The moments, as integers: values are scaled by a power of two so that the largest is just under 2^29. Integer
// sums are exact and ignore order, so they give the same bits every time and lose nothing to a large mean.

// The whole parts (64 bits), the fractions in units of 2^-28 (64 bits), and the whole parts squared (96 bits).
uvec2 wholes = uvec2(0u), fractions = uvec2(0u);
uvec3 squares = uvec3(0u);
// Across threads they are added as LIMBS 16-bit limbs, which cannot overflow. The count of values follows them.
shared uint limbs[LIMBS + 1u];

uvec2 plus(uvec2 a, uvec2 b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec3 plus(uvec3 a, uvec3 b) {
    uint first, second, third, low = uaddCarry(a.x, b.x, first), middle = uaddCarry(a.y, b.y, second);
    middle = uaddCarry(middle, first, third);
    return uvec3(low, middle, a.z + b.z + second + third);
}

uvec3 minus(uvec3 a, uvec3 b) { return plus(plus(a, ~b), uvec3(1u, 0u, 0u)); }
uvec2 widen(int a) { return uvec2(a, a >> 31); }

uvec2 times(uint a, uint b) {
    uvec2 product;
    umulExtended(a, b, product.y, product.x);
    return product;
}

uvec3 times(uvec2 a, uint b) { return plus(uvec3(times(a.x, b), 0u), uvec3(0u, times(a.y, b))); }
uvec2 magnitude(uvec2 a) { return int(a.y) < 0 ? plus(~a, uvec2(1u, 0u)) : a; }
float toFloat(uvec3 a) { return (float(a.z) * 4294967296.0 + float(a.y)) * 4294967296.0 + float(a.x); }
float toFloat(uvec2 a) { return (int(a.y) < 0 ? -1.0 : 1.0) * toFloat(uvec3(magnitude(a), 0u)); }
float powerOfTwo(int power) { return intBitsToFloat(power + 127 << 23); }

// `exponent` is the largest value's, as stored in its bits. Where that is tiny, a GPU might flush values to zero.
vec4 scaled(uvec4 bits, int exponent) {
    if (exponent >= 64) return uintBitsToFloat(bits) * powerOfTwo(155 - exponent);
    uvec4 size = bits & 0x7fffffffu;
    vec4 raised = mix(uintBitsToFloat(size + (64u << 23)), vec4(size) * powerOfTwo(-85), lessThan(size, uvec4(1u << 23)));
    return uintBitsToFloat(floatBitsToUint(raised) | bits & 0x80000000u) * powerOfTwo(91 - exponent);
}

float unscaled(float value, int exponent) { return value * powerOfTwo(-28) * powerOfTwo(exponent / 2 - 63) * powerOfTwo(exponent - exponent / 2 - 64); }

void addToSums(vec4 values) {
    ivec4 whole = ivec4(values), fraction = ivec4((values - vec4(whole)) * 268435456.0);
    wholes = plus(wholes, widen(whole.x + whole.y + whole.z + whole.w));
    fractions = plus(fractions, widen(fraction.x + fraction.y + fraction.z + fraction.w));
    uvec4 size = uvec4(abs(whole));
    uvec2 four = plus(plus(times(size.x, size.x), times(size.y, size.y)), plus(times(size.z, size.z), times(size.w, size.w)));
    squares = plus(squares, uvec3(four, 0u));
}

shared uint sumWords[LIMBS / 2u * THREADS];

// Adds up all the threads' sums in `limbs`, which must be zero.
void shareSums() {
    uint words[7] = uint[](wholes.x, wholes.y, fractions.x, fractions.y, squares.x, squares.y, squares.z), limb = t / 16u, total = 0u;
    UNROLL for (uint i = 0u; i < 7u; i++) sumWords[i * THREADS + t] = words[i];
    barrier();
    if (limb < LIMBS) {
        UNROLL for (uint i = 0u; i < 16u; i++) total += sumWords[limb / 2u * THREADS + i * 16u + t % 16u] >> limb % 2u * 16u & 0xffffu;
        atomicAdd(limbs[limb], total);
    }
    barrier();
}

// A limb with the carry of the one below, which leaves room for thousands of workgroups.
uint carriedLimb(uint i) {
    return (limbs[i] & 0xffffu) + (i == 0u || i == 4u || i == 8u ? 0u : limbs[i - 1u] >> 16);
}

void takeSumsFromLimbs() {
    uint words[7] = uint[](0u, 0u, 0u, 0u, 0u, 0u, 0u), carry = 0u;
    UNROLL for (uint i = 0u; i < LIMBS; i++) {
        carry = limbs[i] + (i == 4u || i == 8u ? 0u : carry >> 16);
        words[i / 2u] |= (carry & 0xffffu) << i % 2u * 16u;
    }
    wholes = uvec2(words[0], words[1]);
    fractions = uvec2(words[2], words[3]);
    squares = uvec3(words[4], words[5], words[6]);
}

// The squares are centred on an integer near the mean before anything is rounded.
vec2 meanAndVariance(uint count, int exponent) {
    uvec2 sum = magnitude(wholes);
    uint centre = uint(toFloat(sum) / float(count));
    centre += uint(int(round(toFloat(minus(uvec3(sum, 0u), uvec3(times(centre, count), 0u)).xy) / float(count))));
    uvec2 centres = times(centre, count);
    float offset = toFloat(minus(uvec3(sum, 0u), uvec3(centres, 0u)).xy) / float(count);
    float variance = toFloat(minus(plus(squares, times(centres, centre)), times(sum, 2u * centre))) / float(count) - offset * offset;
    float mean = (int(wholes.y) < 0 ? -1.0 : 1.0) * (float(centre) + offset) + toFloat(fractions) * powerOfTwo(-28) / float(count);
    return vec2(unscaled(mean, exponent), unscaled(unscaled(max(variance, 0.0), exponent), exponent));
}
