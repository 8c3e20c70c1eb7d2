// What a shader can ask about the last step.
#include "_sketch.glsl"

bool fieldStatsImplHas(uvec2 address, uint channel) {
    return (address.x | address.y) != 0u && channel < FieldStatsHeader(address).bank.channels;
}

FieldStatsResult fieldStatsImplResult(FieldStatsHeader header, uint channel) {
    return FieldStatsResult(fieldStatsImplResultAt(header.results, header.targets, channel));
}

FieldStatsSketch fieldStatsImplSketch(FieldStatsHeader header, uint channel) {
    FieldStatsResult result = fieldStatsImplResult(header, channel);
    return FieldStatsSketch(result, header.targets, result.kept, result.figures.forShaders.min, result.figures.forShaders.max);
}

FieldScalarStats fieldStatsImplRead(uvec2 address, uint channel) {
    if (!fieldStatsImplHas(address, channel)) return FieldScalarStats(0u, 0u, 0u, 0u, 0u, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    return fieldStatsImplResult(FieldStatsHeader(address), channel).figures.forShaders;
}

float fieldStatsImplAskQuantile(uvec2 address, uint channel, float q) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    return fieldStatsImplQuantile(fieldStatsImplSketch(FieldStatsHeader(address), channel), q);
}

float fieldStatsImplAskCdf(uvec2 address, uint channel, float value) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsSketch sketch = fieldStatsImplSketch(FieldStatsHeader(address), channel);
    return sketch.result.figures.forShaders.finiteCount != 0u ? fieldStatsImplCdf(sketch, value) : 0.0;
}

// Most find the word as they want it, and are spared the atomic.
#define FIELD_STATS_NOTE(word, bits) if ((word) != (bits)) atomicExchange(word, bits)

// Asking only leaves a note of what the slot follows. The value moves between steps, so all who ask get the same.
float fieldStatsImplSmoothed(uvec2 address, uint slot, uint channel, float q, float halfLife) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldStatsSlots slots = FieldStatsSlots(fieldStatsImplResultAt(header.results, header.targets, header.bank.channels));
    bool exists = slot < header.stateSlots;
    if (exists) {
        FIELD_STATS_NOTE(slots.slot[slot].askedChannel, channel + 1u);
        FIELD_STATS_NOTE(slots.slot[slot].askedQ, floatBitsToUint(q));
        FIELD_STATS_NOTE(slots.slot[slot].askedHalfLife, floatBitsToUint(halfLife));
        if (slots.slot[slot].hasValue != 0u) return uintBitsToFloat(slots.slot[slot].value);
    } else {
        FIELD_STATS_NOTE(FieldStatsTallies(header.bank.tallies).hasBadSlot, 1u);
    }
    FieldStatsSketch sketch = fieldStatsImplSketch(header, channel);
    float now = q < 0.0 ? sketch.result.figures.forShaders.mean : fieldStatsImplQuantile(sketch, q);
    if (exists && sketch.result.figures.forShaders.finiteCount != 0u) {
        FIELD_STATS_NOTE(slots.slot[slot].seed, floatBitsToUint(now));
        FIELD_STATS_NOTE(slots.slot[slot].hasSeed, 1u);
    }
    return now;
}
