// The gpu-state scene's `vfield` force, written directly in GLSL: the same noise, with every constant a
// literal and the octaves written out. It is the yardstick for the code that StackSL generates.

uvec4 squareHashes(uvec2 key, uint across, uint up) {
    uvec4 h = key.x * across + key.y * up + uvec4(0u, across, up, across + up);
    h += h * h;
    return (h ^ (h >> 15)) | 1u;
}

vec4 oneToTwo(uvec4 h) {
    return uintBitsToFloat((h >> 9) + 0x3f800000u);
}

// Within 1..2. The offset is taken off once, at the very end.
float valueNoise(vec4 p) {
    vec4 cell = floor(p);
    vec4 t = p - cell;
    t = t * t * (3.0 - 2.0 * t);
    uvec4 key = floatBitsToUint(cell + 12582912.0);
    uvec4 xy = squareHashes(key.xy, 0xc13fa9a9u, 0x91e10da5u);
    uvec4 zw = squareHashes(key.zw, 0xd1b54a33u, 0xabc98389u);
    vec4 a = oneToTwo(xy * zw.x), b = oneToTwo(xy * zw.y);
    vec4 c = oneToTwo(xy * zw.z), d = oneToTwo(xy * zw.w);
    a += (b - a) * t.z;
    c += (d - c) * t.z;
    a += (c - a) * t.w;
    a.xy += (a.zw - a.xy) * t.y;
    return a.x + (a.y - a.x) * t.x;
}

vec4 nextOctave(vec4 p) {
    return p.ywyw * vec4(1.2, 1.6, 1.6, 1.2) + vec4(5.37, 1.71, 8.23, 3.59) + p.xzxz * vec4(1.6, 1.2, -1.2, -1.6);
}

// The weights add up to 1.9375.
float fiveOctaves(vec4 p) {
    float sum = valueNoise(p);
    sum += 0.5 * valueNoise(p = nextOctave(p));
    sum += 0.25 * valueNoise(p = nextOctave(p));
    sum += 0.125 * valueNoise(p = nextOctave(p));
    return sum + 0.0625 * valueNoise(nextOctave(p));
}

vec4 force(vec4 force_in) {
    vec4 c = force_in * vec4(7.0, 7.0, 7.0, 0.048);
    vec3 sums = vec3(
        fiveOctaves(c),
        fiveOctaves(vec4(c.xyz + vec3(11.3, 4.1, 7.7), c.w)),
        fiveOctaves(vec4(c.xyz + vec3(2.9, 17.7, 13.3), c.w)));
    return vec4(sums * (6.0 / 1.9375) - 9.0, 3.0);
}
