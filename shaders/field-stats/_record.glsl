// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#include "_lanes.glsl"
#include "_partial.glsl"
#include "_tally.glsl"
#include "_keep.glsl"
#include "_draw.glsl"

// What every call needs of the header, read once. Lavapipe's time to compile grows with the square of a shader's loads.
struct FieldStatsCall {
    FieldStatsHeader header;
    FieldStatsStreams streams;
    uint seed, channels, shardBits, drawRate;
};

FieldStatsCall fieldStatsImplOpen(uvec2 address) {
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldStatsStreams streams = FieldStatsStreams(header.bank.streams);
    return FieldStatsCall(header, streams, header.bank.seed, header.bank.channels, header.bank.shardBits, header.bank.drawRate);
}

// One lane's value, on its way through the call.
struct FieldStatsValue {
    uint hash, key;
    bool isFinite;
    uint stream;
    uint peers, finiteLanes;
    FieldStatsNotices seen;
    FieldStatsAddition added;
};

FieldStatsValue fieldStatsImplAddUp(FieldStatsStreams streams, FieldStatsValue value, FieldStatsPartial partial) {
    value.peers = partial.finiteLanes | partial.invalidLanes;
    value.finiteLanes = partial.finiteLanes;
    value.added = fieldStatsImplTally(streams, value.stream, partial, value.seen);
    return value;
}

// The shard follows the first lane's hash, which spreads even one subgroup's long loop evenly over the shards.
uint fieldStatsImplChooseStream(FieldStatsCall call, uint channel, uint hash) {
    uint firstStream = channel << call.shardBits, shardMask = (1u << call.shardBits) - 1u;
    uint choice = FIELD_FROM_ONE(hash);
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    choice += atomicAdd(call.streams.stream[firstStream + (choice & shardMask)].turn, 1u);
#endif
    return firstStream + (choice & shardMask);
}

// A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
FieldStatsValue fieldStatsImplBegin(FieldStatsCall call, uint channel, uint bits) {
    FieldStatsValue value;
    uint size = bits & FIELD_STATS_SIZE_BITS;
    value.hash = fieldStatsImplNextHash(call.seed, bits);
    value.isFinite = size < FIELD_STATS_INFINITY && channel < call.channels;
    channel = min(channel, call.channels);
    bits = value.isFinite && size != 0u ? bits : 0u;
    value.key = fieldKey(bits);
    value.stream = fieldStatsImplChooseStream(call, channel, value.hash);
    value.seen = call.streams.stream[value.stream].notices;
#ifdef GL_COMPUTE_SHADER
    // The common case has a copy of the tally to itself, in which the compiler knows the lanes.
    uint firstChannel = FIELD_STATS_FROM_LANE(channel, 0u);
    bool isWhole = fieldStatsImplLanesWhere(value.isFinite && channel == firstChannel) == fieldStatsImplAllLanes();
    if (gl_SubgroupSize >= FIELD_STATS_FEWEST_WHOLE && isWhole) return fieldStatsImplAddUp(call.streams, value, fieldStatsImplCombineWhole(bits));
#endif
    return fieldStatsImplAddUp(call.streams, value, fieldStatsImplCombine(fieldStatsImplPeers(channel), bits, value.isFinite));
}

void fieldStatsImplFinish(FieldStatsCall call, FieldStatsValue value) {
    if (!value.isFinite) {
        fieldStatsImplBlame(call.streams, value.stream, FIELD_ORDINAL());
    } else if (fieldStatsImplReaches(value.hash, call.drawRate, value.seen.drawFloor)) {
        uint drawFloor = fieldStatsImplDraw(call.header, call.drawRate, value.stream >> call.shardBits, value.hash, value.key);
        if (drawFloor != 0u) atomicMax(call.streams.stream[value.stream].notices.drawFloor, drawFloor);
    }
    fieldStatsImplCarry(call.streams, value.stream, value.added);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (value.seen.hasGaps != 0u) return;
    bool isKept = fieldStatsImplKeep(call.header.bank, value.stream, value.peers, value.finiteLanes, value.added.before, value.key);
    if (!isKept) atomicMax(call.streams.stream[value.stream].notices.hasGaps, 1u);
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplOpen(address);
    fieldStatsImplFinish(call, fieldStatsImplBegin(call, channel, floatBitsToUint(value)));
}

// Much of a call's time is the wait for its atomics, so all four are sent before any is waited for.
void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplOpen(address);
    first = min(first, call.channels);
    FieldStatsValue x = fieldStatsImplBegin(call, first, floatBitsToUint(values.x));
    FieldStatsValue y = fieldStatsImplBegin(call, first + 1u, floatBitsToUint(values.y));
    FieldStatsValue z = fieldStatsImplBegin(call, first + 2u, floatBitsToUint(values.z));
    FieldStatsValue w = fieldStatsImplBegin(call, first + 3u, floatBitsToUint(values.w));
    fieldStatsImplFinish(call, x);
    fieldStatsImplFinish(call, y);
    fieldStatsImplFinish(call, z);
    fieldStatsImplFinish(call, w);
}
