// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#extension GL_EXT_control_flow_attributes : require
#include "_loads.glsl"
#include "_lanes.glsl"
#include "_hash.glsl"
#include "_terms.glsl"
#include "_partial.glsl"
#include "_tally.glsl"
#include "_keep.glsl"
#include "_draw.glsl"
#include "_call.glsl"
#include "_whole.glsl"

// For any lanes, channels and values.
FieldStatsTallied fieldStatsImplTallyAny(FieldStatsCall call) {
    FieldStatsBank bank = call.bank;
    FieldStatsStreams streams = FieldStatsStreams(bank.streams);
    bool isFinite = fieldStatsImplIsValid(call);
    uint stream = fieldStatsImplStreamOf(call, FIELD_FROM_ONE(call.hash));
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    stream ^= atomicAdd(streams.stream[stream].turn, 1u) & (bank.shards - 1u);
#endif
    uint peers = fieldStatsImplPeers(min(call.channel, bank.channels));
    FieldStatsPartial partial = fieldStatsImplCombine(peers, isFinite ? fieldStatsImplPlainBits(call) : 0u, isFinite);
    FieldStatsNotices seen = fieldStatsImplLoadNotices(bank.streams, stream);
    FieldStatsAddition addition = fieldStatsImplTally(streams, stream, partial, seen);
    return FieldStatsTallied(stream, seen, peers, partial.finiteLanes, addition);
}

#ifdef GL_COMPUTE_SHADER
// Without the early returns here and in fieldStatsImplFinish, NVIDIA's compiler checks for divergence at every shuffle.
FieldStatsTallied fieldStatsImplTallyEither(FieldStatsCall call, FieldStatsWhole whole) {
    if (fieldStatsImplIsWhole(call, whole)) return fieldStatsImplTallyWhole(call, whole);
    return fieldStatsImplTallyAny(call);
}
#endif

void fieldStatsImplRecordIn(uvec2 header, FieldStatsBank bank, inout FieldStatsSequence sequence, uint channel, float value) {
    uint bits = floatBitsToUint(value), hash = fieldStatsImplNextHash(sequence, bank.seed, bits);
    FieldStatsCall call = FieldStatsCall(header, bank, channel, bits, bits & FIELD_STATS_SIZE_BITS, hash, sequence.ordinal);
#ifdef GL_COMPUTE_SHADER
    FieldStatsWhole whole = fieldStatsImplCombineWhole(call);
    if (fieldStatsImplIsQuiet(call, whole)) {
        fieldStatsImplRecordQuiet(call, whole);
    } else {
        fieldStatsImplFinish(call, fieldStatsImplTallyEither(call, whole));
    }
#else
    fieldStatsImplFinish(call, fieldStatsImplTallyAny(call));
#endif
}

void fieldStatsImplRecord(uvec2 address, inout FieldStatsSequence sequence, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    fieldStatsImplRecordIn(address, fieldStatsImplLoadBank(address), sequence, channel, value);
}

void fieldStatsImplRecord4(uvec2 address, inout FieldStatsSequence sequence, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsBank bank = fieldStatsImplLoadBank(address);
    first = min(first, bank.channels);
#ifdef GL_COMPUTE_SHADER
    // A GPU is quicker with one copy of the call than with four. It is not told that there are four trips, lest it unroll them.
    if (fieldStatsImplIsWide()) {
        uint trips = min(4u * bank.channels, 4u);
        for (uint trip = 0u; trip < trips; trip++) {
            fieldStatsImplRecordIn(address, bank, sequence, first + trip, values.x);
            values = values.yzwx;
        }
        return;
    }
#endif
    // Lavapipe would count a loop's trips against those of the user's loops.
    fieldStatsImplRecordIn(address, bank, sequence, first, values.x);
    fieldStatsImplRecordIn(address, bank, sequence, first + 1u, values.y);
    fieldStatsImplRecordIn(address, bank, sequence, first + 2u, values.z);
    fieldStatsImplRecordIn(address, bank, sequence, first + 3u, values.w);
}
