// Reads a channel's sketch. src/digest.rs gives the same answers.
//
// The sketch has an entry for each target rank: (lowest, highest, below, upTo) says that the sorted values from
// index `below` to `upTo - 1` lie from `lowest` to `highest`. Everything between two known points is a straight line.
#ifndef FIELD_STATS_RESULTS
#define FIELD_STATS_RESULTS FieldWords
#endif

uvec4 fieldStatsImplEntry(FIELD_STATS_RESULTS results, uint at, uint index) {
    at += FIELD_STATS_SKETCH + 4u * index;
    return uvec4(results.word[at], results.word[at + 1u], results.word[at + 2u], results.word[at + 3u]);
}

// It never leaves a..b, and cannot overflow.
float fieldStatsImplBetween(float a, float b, float share) {
    precise float halfway = (0.5 * b - 0.5 * a) * share, between = a + halfway + halfway;
    return share >= 1.0 ? b : clamp(between, min(a, b), max(a, b));
}

// The line that ends within entry `index` or else at its start, as (first value, last value, first index, last index).
uvec4 fieldStatsImplLineAt(FIELD_STATS_RESULTS results, uint at, uint index, uvec4 entry, bool isWithin) {
    if (isWithin) return uvec4(entry.xyz, entry.w - 1u);
    if (index == 0u) return uvec4(results.word[at + FIELD_STATS_LEAST], entry.x, 0u, entry.z);
    uvec4 before = fieldStatsImplEntry(results, at, index - 1u);
    return uvec4(before.y, entry.x, before.w - 1u, entry.z);
}

float fieldStatsImplQuantile(FIELD_STATS_RESULTS results, uint at, uint targets, float q) {
    uint kept = results.word[at + FIELD_STATS_KEPT], index = 0u;
    if (kept == 0u || !(q > 0.0)) return uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]);
    if (q >= 1.0) return uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST]);
    float place = q * float(kept - 1u);
    for (uint stride = targets / 2u; stride != 0u; stride /= 2u) {
        if (float(results.word[at + FIELD_STATS_SKETCH + 4u * (index + stride) - 1u] - 1u) < place) index += stride;
    }
    uvec4 entry = fieldStatsImplEntry(results, at, index);
    uvec4 line = fieldStatsImplLineAt(results, at, index, entry, place >= float(entry.z));
    float share = (place - float(line.z)) / max(float(line.w - line.z), 1.0);
    return fieldStatsImplBetween(uintBitsToFloat(line.x), uintBitsToFloat(line.y), share);
}

float fieldStatsImplCdf(FIELD_STATS_RESULTS results, uint at, uint targets, float value) {
    uint kept = results.word[at + FIELD_STATS_KEPT], index = 0u;
    if (kept == 0u || !(value >= uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]))) return 0.0;
    if (value >= uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST])) return 1.0;
    for (uint stride = targets / 2u; stride != 0u; stride /= 2u) {
        if (uintBitsToFloat(results.word[at + FIELD_STATS_SKETCH + 4u * (index + stride) - 3u]) <= value) index += stride;
    }
    uvec4 entry = fieldStatsImplEntry(results, at, index);
    uvec4 line = fieldStatsImplLineAt(results, at, index, entry, value >= uintBitsToFloat(entry.x));
    // Scaled down, because a GPU may divide by more than 2^126 wrongly.
    vec2 ends = 0.125 * uintBitsToFloat(line.xy);
    float share = ends.y > ends.x ? max(0.125 * value - ends.x, 0.0) / (ends.y - ends.x) : 0.0;
    return float(min(line.z + 1u + uint(share * float(line.w - line.z)), line.w)) / float(kept);
}
