// Reads a channel's sketch. src/digest.rs gives the same answers.
//
// The sketch has an entry for each target rank, and everything between two known points is a straight line.

struct FieldStatsSketch {
    FieldStatsResult result;
    uint targets, kept;
    float least, greatest;
};

// A stretch of the sorted values.
struct FieldStatsLine {
    float first, last;
    uint firstIndex, lastIndex;
};

// It never leaves a..b, and cannot overflow. Equal ends pass untouched, even denormals that arithmetic might flush.
float fieldStatsImplBetween(float a, float b, float share) {
    if (share >= 1.0 || floatBitsToUint(a) == floatBitsToUint(b)) return b;
    precise float halfway = (0.5 * b - 0.5 * a) * share, between = a + halfway + halfway;
    return share > 0.0 ? clamp(between, min(a, b), max(a, b)) : a;
}

// The line within an entry, or else the one that leads up to it.
FieldStatsLine fieldStatsImplLineAt(FieldStatsSketch sketch, uint index, FieldStatsEntry entry, bool isWithin) {
    float lowest = uintBitsToFloat(entry.lowest);
    if (isWithin) return FieldStatsLine(lowest, uintBitsToFloat(entry.highest), entry.below, entry.upTo - 1u);
    if (index == 0u) return FieldStatsLine(sketch.least, lowest, 0u, entry.below);
    FieldStatsEntry before = sketch.result.entries[index - 1u];
    return FieldStatsLine(uintBitsToFloat(before.highest), lowest, before.upTo - 1u, entry.below);
}

float fieldStatsImplQuantile(FieldStatsSketch sketch, float q) {
    if (!(q > 0.0)) return sketch.least;
    if (q >= 1.0 || sketch.kept == 0u) return fieldStatsImplBetween(sketch.least, sketch.greatest, q);
    float place = q * float(sketch.kept - 1u);
    // The first entry that ends at or after the place.
    uint index = 0u;
    for (uint stride = 1u << findMSB(sketch.targets); stride != 0u; stride /= 2u) {
        uint next = min(index + stride, sketch.targets - 1u);
        if (float(sketch.result.entries[next - 1u].upTo - 1u) < place) index = next;
    }
    FieldStatsEntry entry = sketch.result.entries[index];
    FieldStatsLine line = fieldStatsImplLineAt(sketch, index, entry, place >= float(entry.below));
    float share = (place - float(line.firstIndex)) / max(float(line.lastIndex - line.firstIndex), 1.0);
    return fieldStatsImplBetween(line.first, line.last, share);
}

// Floats in the order of their values, compared without arithmetic. The two zeros are one.
uint fieldStatsImplOrder(float value) {
    uint bits = floatBitsToUint(value);
    return fieldKey((bits << 1) == 0u ? 0u : bits);
}

// How far along a line a value lies, which is on it.
float fieldStatsImplShareOf(FieldStatsLine line, float value) {
    uvec3 keys = uvec3(fieldStatsImplOrder(line.first), fieldStatsImplOrder(value), fieldStatsImplOrder(line.last));
    // Scaled down, because a GPU may divide by more than 2^126 wrongly.
    precise float length = 0.125 * line.last - 0.125 * line.first, along = 0.125 * value - 0.125 * line.first;
    if (length > 0.0) return max(along, 0.0) / length;
    // Denormals may have been flushed, but their keys are as evenly spaced as they are.
    return float(keys.y - keys.x) / max(float(keys.z - keys.x), 1.0);
}

float fieldStatsImplCdf(FieldStatsSketch sketch, float value) {
    uint key = fieldStatsImplOrder(value);
    if (isnan(value) || key < fieldStatsImplOrder(sketch.least)) return 0.0;
    if (key >= fieldStatsImplOrder(sketch.greatest)) return 1.0;
    if (sketch.kept == 0u) return fieldStatsImplShareOf(FieldStatsLine(sketch.least, sketch.greatest, 0u, 1u), value);
    // The first entry that ends above the value. In a draw there may be none.
    uint index = 0u;
    for (uint stride = 1u << findMSB(sketch.targets); stride != 0u; stride /= 2u) {
        uint next = min(index + stride, sketch.targets - 1u);
        if (fieldKey(sketch.result.entries[next - 1u].highest) <= key) index = next;
    }
    FieldStatsEntry entry = sketch.result.entries[index];
    if (fieldKey(entry.highest) <= key) return 1.0;
    FieldStatsLine line = fieldStatsImplLineAt(sketch, index, entry, key >= fieldKey(entry.lowest));
    uint passed = uint(fieldStatsImplShareOf(line, value) * float(line.lastIndex - line.firstIndex));
    return float(min(line.firstIndex + 1u + passed, line.lastIndex)) / float(sketch.kept);
}
