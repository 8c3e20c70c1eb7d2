// Helpers for StackSL's noise words. See math.glsl for the layout of this file.
//
// A corner's hash is the product of two odd hashes, one of its xy and one of its zw. Sixteen corners
// then cost eight small hashes, and one multiply and one shift each. Without the squaring in the
// small hash, the cells of some planes are correlated.
//
// fbm3 and fbm4 sample in one place, inside their loop. Octaves that are written out run a few percent
// faster, but the driver takes almost twice as long over each edit.

// Adding 1.5 * 2^23 leaves a whole number in the low bits. Unlike int(), it is defined for any size.
uvec4 stacksl_key(vec4 cell) {
    return floatBitsToUint(cell + 12582912.0);
}

// Odd hashes of the corners (0,0), (1,0), (0,1) and (1,1) of a lattice square.
uvec4 stacksl_square(uvec2 key, uvec2 stride) {
    uvec4 h = key.x * stride.x + key.y * stride.y + uvec4(0u, stride.x, stride.y, stride.x + stride.y);
    h += h * h;
    return (h ^ (h >> 15)) | 1u;
}

// The top 23 bits of each hash, as a float in [1, 2).
vec4 stacksl_corners(uvec4 h) {
    return uintBitsToFloat((h >> 9) + 0x3f800000u);
}

vec4 stacksl_lerp(vec4 a, vec4 b, float t) {
    return a + (b - a) * t;
}

// Blends a square's corners. The result stays in [1, 2).
float stacksl_blend(vec4 corner, vec2 t) {
    vec2 edge = corner.xy + (corner.zw - corner.xy) * t.y;
    return edge.x + (edge.y - edge.x) * t.x;
}

float stacksl_noise2(vec2 p) {
    vec4 cell = vec4(floor(p), 0.0, 0.0);
    vec4 t = stacksl_smooth(vec4(p, 0.0, 0.0) - cell);
    uvec4 xy = stacksl_square(stacksl_key(cell).xy, uvec2(0xc13fa9a9u, 0x91e10da5u));
    return stacksl_blend(stacksl_corners(xy * 0x846ca68bu), t.xy) - 1.0;
}

float stacksl_noise3(vec3 p) {
    vec4 cell = vec4(floor(p), 0.0);
    vec4 t = stacksl_smooth(vec4(p, 0.0) - cell);
    uvec4 key = stacksl_key(cell);
    uvec4 xy = stacksl_square(key.xy, uvec2(0xc13fa9a9u, 0x91e10da5u));
    uvec4 z = stacksl_square(key.zw, uvec2(0xd1b54a33u, 0xabc98389u));
    return stacksl_blend(stacksl_lerp(stacksl_corners(xy * z.x), stacksl_corners(xy * z.y), t.z), t.xy) - 1.0;
}

// The noise plus 1, which fbm4 takes off only once. fbm3 is differenced, and needs the bit that this costs.
float stacksl_raised4(vec4 p) {
    vec4 cell = floor(p);
    vec4 t = stacksl_smooth(p - cell);
    uvec4 key = stacksl_key(cell);
    uvec4 xy = stacksl_square(key.xy, uvec2(0xc13fa9a9u, 0x91e10da5u));
    uvec4 zw = stacksl_square(key.zw, uvec2(0xd1b54a33u, 0xabc98389u));
    vec4 near = stacksl_lerp(stacksl_corners(xy * zw.x), stacksl_corners(xy * zw.y), t.z);
    vec4 far = stacksl_lerp(stacksl_corners(xy * zw.z), stacksl_corners(xy * zw.w), t.z);
    return stacksl_blend(stacksl_lerp(near, far, t.w), t.xy);
}

float stacksl_noise4(vec4 p) {
    return stacksl_raised4(p) - 1.0;
}

vec2 stacksl_turn2(vec2 p) {
    return p.x * vec2(1.6, -1.2) + (p.y * vec2(1.2, 1.6) + vec2(5.37, 1.71));
}

vec3 stacksl_turn3(vec3 p, float scale) {
    vec3 q = p.z * (vec3(11.0, 2.0, -10.0) * (scale / 15.0)) + vec3(5.37, 1.71, 8.23);
    q += p.y * (vec3(10.0, -5.0, 10.0) * (scale / 15.0));
    return q + p.x * (vec3(2.0, 14.0, 5.0) * (scale / 15.0));
}

// Turns xy and zw, and deals them into new pairs so that the next turn mixes all four.
vec4 stacksl_turn4(vec4 p, float scale) {
    vec4 q = p.ywyw * (vec4(0.6, 0.8, 0.8, 0.6) * scale) + vec4(5.37, 1.71, 8.23, 3.59);
    return q + p.xzxz * (vec4(0.8, 0.6, -0.6, -0.8) * scale);
}

// The magnitude, kept within bounds. NaN fails the comparison and gives the least.
float stacksl_bounded(float value, float least, float most) {
    return abs(value) >= least ? min(abs(value), most) : least;
}

int stacksl_octaves(float count) {
    return count >= 1.0 ? int(min(count, 12.0)) : 1;
}

float stacksl_total_weight(float gain, int octaves) {
    float weight = 1.0;
    float total = 1.0;
    for (int octave = 1; octave < octaves; octave++) {
        total += (weight *= gain);
    }
    return total;
}

float stacksl_fbm2(vec2 p) {
    float sum = 0.5 * stacksl_noise2(p);
    p = stacksl_turn2(p);
    sum += 0.25 * stacksl_noise2(p);
    p = stacksl_turn2(p);
    sum += 0.125 * stacksl_noise2(p);
    p = stacksl_turn2(p);
    sum += 0.0625 * stacksl_noise2(p);
    return sum + 0.03125 * stacksl_noise2(stacksl_turn2(p));
}

float stacksl_fbm3(vec3 p, float lacunarity, float gain, int octaves) {
    lacunarity = stacksl_bounded(lacunarity, 0.25, 16.0);
    gain = stacksl_bounded(gain, 0.0, 16.0);
    float total = stacksl_total_weight(gain, octaves);
    float sum = 0.0;
    for (float weight = 1.0; ; weight *= gain) {
        sum += weight * stacksl_noise3(p);
        if (--octaves <= 0) return clamp(sum / total, 0.0, 1.0);
        p = stacksl_turn3(p, lacunarity);
    }
}

float stacksl_fbm4(vec4 p, float lacunarity, float gain, int octaves) {
    lacunarity = stacksl_bounded(lacunarity, 0.25, 16.0);
    gain = stacksl_bounded(gain, 0.0, 16.0);
    float total = stacksl_total_weight(gain, octaves);
    float sum = 0.0;
    for (float weight = 1.0; ; weight *= gain) {
        sum += weight * stacksl_raised4(p);
        if (--octaves <= 0) return clamp(sum / total - 1.0, 0.0, 1.0);
        p = stacksl_turn4(p, lacunarity);
    }
}

// The slope of fbm3 along an axis, by central differences.
float stacksl_slope(vec3 p, vec3 axis, float epsilon, int octaves) {
    float reach = stacksl_bounded(epsilon, 1e-5, 1e5);
    float ahead = stacksl_fbm3(p + axis * reach, 2.0, 0.5, octaves);
    float behind = stacksl_fbm3(p - axis * reach, 2.0, 0.5, octaves);
    return (ahead - behind) / (2.0 * reach);
}

// Where the sample for an axis is taken, so that the three are unrelated.
vec3 stacksl_apart(vec3 p, int axis) {
    return p + float(axis + 1) * vec3(17.31, -9.17, 23.73);
}

vec4 stacksl_fbmd3(vec3 p, float epsilon, int octaves) {
    vec3 gradient = vec3(0.0);
    for (int axis = 0; axis < 3; axis++) {
        vec3 along = mat3(1.0)[axis];
        gradient += along * stacksl_slope(p, along, epsilon, octaves);
    }
    return vec4(stacksl_fbm3(p, 2.0, 0.5, octaves), gradient);
}

float stacksl_warp3(vec3 p, float strength, int octaves) {
    vec3 push = vec3(0.0);
    for (int axis = 0; axis < 3; axis++) {
        push += mat3(1.0)[axis] * stacksl_fbm3(stacksl_apart(p, axis), 2.0, 0.5, octaves);
    }
    return stacksl_fbm3(p + (2.0 * push - 1.0) * strength, 2.0, 0.5, octaves);
}

vec3 stacksl_curl3(vec3 p, float epsilon, int octaves) {
    vec3 curl = vec3(0.0);
    for (int axis = 0; axis < 3; axis++) {
        vec3 at = stacksl_apart(p, axis);
        vec3 next = mat3(1.0)[axis].zxy;
        vec3 last = next.zxy;
        curl += next * stacksl_slope(at, last, epsilon, octaves);
        curl -= last * stacksl_slope(at, next, epsilon, octaves);
    }
    return curl;
}

vec4 stacksl_worley3(vec3 p) {
    vec3 cell = floor(p);
    uvec3 key = stacksl_key(vec4(cell, 0.0)).xyz;
    vec3 within = clamp(p - cell, 0.0, 1.0);
    float first = 100.0;
    float second = 100.0;
    float tag = 0.0;
    for (int i = 0; i < 27; i++) {
        ivec3 side = ivec3(i % 3, i / 3 % 3, i / 9) - 1;
        vec4 point = stacksl_uniform(uvec4(key + uvec3(side), 0u), 4u);
        vec3 gap = vec3(side) + point.xyz - within;
        float squared = dot(gap, gap);
        tag = squared < first ? point.w : tag;
        second = min(second, max(first, squared));
        first = min(first, squared);
    }
    vec2 nearest = sqrt(vec2(first, second));
    return vec4(nearest, nearest.y - nearest.x, tag);
}
