// Fieldstate statistics: NAMERecord and NAMERecordVec4 take values, and NAMERead, NAMEQuantile, NAMECdf,
// NAMESmoothedMean and NAMESmoothedQuantile give the previous step's results.
//
// To include this with your own tools, do so after the local size, and first define FIELD_STATS_NAME (such as
// fieldStats) and FIELD_STATS_CONSTANT_ID (it takes that specialization constant and the next). Define
// FIELD_STATS_READER to leave recording out.
#include "field_lanes.glsl"

#ifndef FIELD_STATS_GLSL
#define FIELD_STATS_GLSL
#include "_layout.glsl"
#include "_reserve.glsl"
#include "_record.glsl"
#include "_sketch.glsl"

// All zeros for a channel that is empty or out of range. Counts stop at 2^32 - 1.
struct FieldScalarStats {
    uint calls, finiteCount, invalidCount, nonZeroCount, droppedPartials;
    float min, max, mean, variance, standardDeviation, sum, sumSquares;
};

bool fieldStatsImplHas(uvec2 address, uint channel) {
    return (address.x | address.y) != 0u && channel < FieldStatsHeader(address).pool.channels;
}

uvec2 fieldStatsImplPlus(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }
uint fieldStatsImplNarrow(uvec2 count) { return count.y != 0u ? 0xffffffffu : count.x; }
uvec2 fieldStatsImplCounter(FieldWords results, uint at) {
    return uvec2(results.word[at + FIELD_STATS_OWN], results.word[at + FIELD_STATS_OWN + 1u]);
}

FieldScalarStats fieldStatsImplRead(uvec2 address, uint channel) {
    if (!fieldStatsImplHas(address, channel)) return FieldScalarStats(0u, 0u, 0u, 0u, 0u, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    FieldWords results = FieldWords(FieldStatsHeader(address).results);
    uint at = fieldStatsImplResult(FieldStatsHeader(address).targets, channel);
    uvec2 finite = fieldStatsImplPlus(uvec2(results.word[at + FIELD_STATS_KEPT], 0u), fieldStatsImplCounter(results, at + FIELD_STATS_DROPPED_VALUES));
    uvec2 invalid = fieldStatsImplCounter(results, at + FIELD_STATS_INVALID), zeros = fieldStatsImplCounter(results, at + FIELD_STATS_ZERO);
    float count = float(results.word[at + FIELD_STATS_KEPT]);
    float mean = uintBitsToFloat(results.word[at + FIELD_STATS_MEAN]), variance = uintBitsToFloat(results.word[at + FIELD_STATS_VARIANCE]);
    return FieldScalarStats(
        fieldStatsImplNarrow(fieldStatsImplPlus(finite, invalid)), fieldStatsImplNarrow(finite), fieldStatsImplNarrow(invalid),
        fieldStatsImplNarrow(fieldStatsImplPlus(fieldStatsImplPlus(finite, ~zeros), uvec2(1u, 0u))),
        fieldStatsImplNarrow(fieldStatsImplCounter(results, at + FIELD_STATS_DROPPED_PARTIALS)),
        uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]), uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST]),
        mean, variance, sqrt(variance), mean * count, (variance + mean * mean) * count);
}

float fieldStatsImplAsk(uvec2 address, uint channel, float argument, bool isCdf) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    uint at = fieldStatsImplResult(header.targets, channel);
    if (isCdf) return fieldStatsImplCdf(FieldWords(header.results), at, header.targets, argument);
    return fieldStatsImplQuantile(FieldWords(header.results), at, header.targets, argument);
}

void fieldStatsImplNote(FieldWords words, uint at, uint bits) {
    if (words.word[at] != bits) atomicExchange(words.word[at], bits);
}

// Asking only leaves a note of what the slot follows. The value moves between steps, so all who ask get the same.
float fieldStatsImplSmoothed(uvec2 address, uint slot, uint channel, float q, float halfLife) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldWords results = FieldWords(header.results);
    uint at = fieldStatsImplResult(header.targets, channel);
    uint slotAt = fieldStatsImplResult(header.targets, header.pool.channels) + slot * FIELD_STATS_SLOT_WORDS;
    bool exists = slot < header.stateSlots;
    if (exists) {
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_CHANNEL, channel + 1u);
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_Q, floatBitsToUint(q));
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_HALF_LIFE, floatBitsToUint(halfLife));
        if (results.word[slotAt + FIELD_STATS_HAS_VALUE] != 0u) return uintBitsToFloat(results.word[slotAt + FIELD_STATS_VALUE]);
    } else {
        fieldStatsImplNote(FieldWords(header.counters), fieldStatsImplLine(header.pool.channels, 0u) + FIELD_STATS_BAD_SLOT, 1u);
    }
    float now = q < 0.0 ? uintBitsToFloat(results.word[at + FIELD_STATS_MEAN]) : fieldStatsImplQuantile(results, at, header.targets, q);
    if (exists && results.word[at + FIELD_STATS_KEPT] != 0u) {
        fieldStatsImplNote(results, slotAt + FIELD_STATS_SEED, floatBitsToUint(now));
        fieldStatsImplNote(results, slotAt + FIELD_STATS_HAS_SEED, 1u);
    }
    return now;
}
#endif

#define FIELD_STATS_OWN_NAME(suffix) FIELD_PASTE(FIELD_STATS_NAME, suffix)
layout(constant_id = FIELD_STATS_CONSTANT_ID) const uint FIELD_STATS_OWN_NAME(_addressLow) = 0u;
layout(constant_id = FIELD_STATS_CONSTANT_ID + 1) const uint FIELD_STATS_OWN_NAME(_addressHigh) = 0u;
#define FIELD_STATS_ADDRESS uvec2(FIELD_STATS_OWN_NAME(_addressLow), FIELD_STATS_OWN_NAME(_addressHigh))

#ifndef FIELD_STATS_READER
// Every value passes through here, so that reflection can count the calls.
float FIELD_STATS_OWN_NAME(_value)(float value) { return value; }
void FIELD_STATS_OWN_NAME(Record)(uint channel, float value) {
    fieldStatsImplRecord(FIELD_STATS_ADDRESS, channel, FIELD_STATS_OWN_NAME(_value)(value));
}
void FIELD_STATS_OWN_NAME(Record)(int channel, float value) { FIELD_STATS_OWN_NAME(Record)(uint(channel), value); }
void FIELD_STATS_OWN_NAME(RecordVec4)(uint firstChannel, vec4 value) {
    fieldStatsImplRecord4(FIELD_STATS_ADDRESS, firstChannel, vec4(
        FIELD_STATS_OWN_NAME(_value)(value.x), FIELD_STATS_OWN_NAME(_value)(value.y),
        FIELD_STATS_OWN_NAME(_value)(value.z), FIELD_STATS_OWN_NAME(_value)(value.w)));
}
#endif

FieldScalarStats FIELD_STATS_OWN_NAME(Read)(uint channel) { return fieldStatsImplRead(FIELD_STATS_ADDRESS, channel); }
float FIELD_STATS_OWN_NAME(Quantile)(uint channel, float q) { return fieldStatsImplAsk(FIELD_STATS_ADDRESS, channel, q, false); }
float FIELD_STATS_OWN_NAME(Cdf)(uint channel, float value) { return fieldStatsImplAsk(FIELD_STATS_ADDRESS, channel, value, true); }
float FIELD_STATS_OWN_NAME(SmoothedMean)(uint slot, uint channel, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_ADDRESS, slot, channel, FIELD_STATS_Q_OF_MEAN, halfLife);
}
float FIELD_STATS_OWN_NAME(SmoothedQuantile)(uint slot, uint channel, float q, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_ADDRESS, slot, channel, q > 0.0 ? q : 0.0, halfLife);
}
#undef FIELD_STATS_ADDRESS
#undef FIELD_STATS_OWN_NAME
#undef FIELD_STATS_NAME
#undef FIELD_STATS_CONSTANT_ID
#undef FIELD_STATS_READER

#include "field_index.glsl"
