// Fieldstate statistics: NAMERecord and NAMERecordVec4 take values, and NAMERead, NAMEQuantile, NAMECdf,
// NAMESmoothedMean and NAMESmoothedQuantile give the previous step's results.
//
// To include this with your own tools, do so after the local size, and first define FIELD_STATS_NAME (such as
// fieldStats) and FIELD_STATS_CONSTANT_ID (it takes that specialization constant and the next). Define
// FIELD_STATS_READER to leave recording out. A copy of this text fits only the version of the crate that it came from.
#include "field_lanes.glsl"

#ifndef FIELD_STATS_GLSL
#define FIELD_STATS_GLSL
#include "_layout.glsl"
#include "_record.glsl"
#include "_read.glsl"
#endif

#define FIELD_STATS_OWN_NAME(suffix) FIELD_PASTE(FIELD_STATS_NAME, suffix)
layout(constant_id = FIELD_STATS_CONSTANT_ID) const uint FIELD_STATS_OWN_NAME(_addressLow) = 0u;
layout(constant_id = FIELD_STATS_CONSTANT_ID + 1) const uint FIELD_STATS_OWN_NAME(_addressHigh) = 0u;
#define FIELD_STATS_ADDRESS uvec2(FIELD_STATS_OWN_NAME(_addressLow), FIELD_STATS_OWN_NAME(_addressHigh))

// Every value passes through here, so that reflection can count the calls.
float FIELD_STATS_OWN_NAME(_value)(float value) { return value; }
// Every read passes through here, so that reflection can tell whether a shader needs the last step's results.
uvec2 FIELD_STATS_OWN_NAME(_results)() { return FIELD_STATS_ADDRESS; }

FieldStatsSequence FIELD_STATS_OWN_NAME(_sequence) = FieldStatsSequence(false, 0u, 0u);

#pragma field_public
#ifndef FIELD_STATS_READER
void FIELD_STATS_OWN_NAME(Record)(uint channel, float value) {
    fieldStatsImplRecord(FIELD_STATS_ADDRESS, FIELD_STATS_OWN_NAME(_sequence), channel, FIELD_STATS_OWN_NAME(_value)(value));
}
void FIELD_STATS_OWN_NAME(Record)(int channel, float value) { FIELD_STATS_OWN_NAME(Record)(uint(channel), value); }
void FIELD_STATS_OWN_NAME(RecordVec4)(uint firstChannel, vec4 value) {
    fieldStatsImplRecord4(FIELD_STATS_ADDRESS, FIELD_STATS_OWN_NAME(_sequence), firstChannel, vec4(
        FIELD_STATS_OWN_NAME(_value)(value.x), FIELD_STATS_OWN_NAME(_value)(value.y),
        FIELD_STATS_OWN_NAME(_value)(value.z), FIELD_STATS_OWN_NAME(_value)(value.w)));
}
#endif

FieldScalarStats FIELD_STATS_OWN_NAME(Read)(uint channel) { return fieldStatsImplRead(FIELD_STATS_OWN_NAME(_results)(), channel); }
float FIELD_STATS_OWN_NAME(Quantile)(uint channel, float q) {
    return fieldStatsImplAskQuantile(FIELD_STATS_OWN_NAME(_results)(), channel, q);
}
float FIELD_STATS_OWN_NAME(Cdf)(uint channel, float value) {
    return fieldStatsImplAskCdf(FIELD_STATS_OWN_NAME(_results)(), channel, value);
}
float FIELD_STATS_OWN_NAME(SmoothedMean)(uint slot, uint channel, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_OWN_NAME(_results)(), slot, channel, FIELD_STATS_Q_OF_MEAN, halfLife);
}
float FIELD_STATS_OWN_NAME(SmoothedQuantile)(uint slot, uint channel, float q, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_OWN_NAME(_results)(), slot, channel, q > 0.0 ? q : 0.0, halfLife);
}
#pragma field_private
#undef FIELD_STATS_ADDRESS
#undef FIELD_STATS_OWN_NAME
#undef FIELD_STATS_NAME
#undef FIELD_STATS_CONSTANT_ID
#undef FIELD_STATS_READER

#include "field_index.glsl"
