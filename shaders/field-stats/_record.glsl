// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#include "_lanes.glsl"
#include "_partial.glsl"
#include "_tally.glsl"
#include "_keep.glsl"
#include "_draw.glsl"

// Who records together, and where. The four values of a vector share this.
struct FieldStatsCall {
    FieldStatsHeader header;
    FieldStatsStreams streams;
    uint channel, shard, peers;
};

// One lane's value, on its way through the call.
struct FieldStatsValue {
    uint stream, hash, key;
    bool isFinite;
    FieldStatsNotices seen;
    FieldStatsPartial partial;
};

// The shard follows the first lane's hash, which spreads even one subgroup's long loop evenly over the shards.
FieldStatsCall fieldStatsImplBegin(FieldStatsHeader header, uint channel, uint hash) {
    const uint mostShardBits = 4u;
    uint shardMask = (1u << header.bank.shardBits) - 1u, shard = hash & shardMask;
    channel = min(channel, header.bank.channels);
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    uint dealer = (channel << header.bank.shardBits) + shard;
    shard = (shard + atomicAdd(FieldStatsStreams(header.bank.streams).stream[dealer].turn, 1u)) & shardMask;
#endif
    uint first = FIELD_FROM_ONE((channel << mostShardBits) | shard);
    uint peers = fieldStatsImplPeers(channel, (first >> mostShardBits) == channel);
    return FieldStatsCall(header, FieldStatsStreams(header.bank.streams), channel, first % (1u << mostShardBits), peers);
}

// A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
FieldStatsValue fieldStatsImplWeigh(FieldStatsCall call, uint component, uint hash, uint bits) {
    uint channels = call.header.bank.channels, channel = min(call.channel + component, channels);
    uint stream = (channel << call.header.bank.shardBits) + call.shard, size = bits & FIELD_STATS_SIZE_BITS;
    bool isFinite = size < FIELD_STATS_INFINITY && channel < channels;
    bits = isFinite && size != 0u ? bits : 0u;
    FieldStatsNotices seen = call.streams.stream[stream].notices;
    return FieldStatsValue(stream, hash, fieldKey(bits), isFinite, seen, fieldStatsImplCombine(call.peers, bits, isFinite));
}

FieldStatsAddition fieldStatsImplTally(FieldStatsCall call, FieldStatsValue value) {
    return fieldStatsImplTally(call.streams, value.stream, value.partial, value.seen);
}

void fieldStatsImplFinish(FieldStatsCall call, FieldStatsValue value, FieldStatsAddition added) {
    if (!value.isFinite) {
        fieldStatsImplBlame(call.streams, value.stream, FIELD_ORDINAL());
    } else if (fieldStatsImplReaches(value.hash, call.header.bank.drawRate, value.seen.drawFloor)) {
        fieldStatsImplDraw(call.header, value.stream, value.hash, value.key);
    }
    fieldStatsImplCarry(call.streams, value.stream, added);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (value.seen.hasGaps != 0u) return;
    bool isKept = fieldStatsImplKeep(call.header, value.stream, call.peers, value.partial.finiteLanes, added.before, value.key);
    if (!isKept) atomicMax(call.streams.stream[value.stream].notices.hasGaps, 1u);
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsHeader header = FieldStatsHeader(address);
    uint bits = floatBitsToUint(value), hash = fieldStatsImplNextHash(header.bank.seed, bits);
    FieldStatsCall call = fieldStatsImplBegin(header, channel, hash);
    FieldStatsValue weighed = fieldStatsImplWeigh(call, 0u, hash, bits);
    fieldStatsImplFinish(call, weighed, fieldStatsImplTally(call, weighed));
}

// Much of a call's time is the wait for its atomics, so all four are sent before any is waited for.
void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsHeader header = FieldStatsHeader(address);
    uvec4 bits = floatBitsToUint(values);
    uint seed = header.bank.seed, firstHash = fieldStatsImplNextHash(seed, bits.x);
    FieldStatsCall call = fieldStatsImplBegin(header, first, firstHash);
    FieldStatsValue x = fieldStatsImplWeigh(call, 0u, firstHash, bits.x);
    FieldStatsValue y = fieldStatsImplWeigh(call, 1u, fieldStatsImplNextHash(seed, bits.y), bits.y);
    FieldStatsValue z = fieldStatsImplWeigh(call, 2u, fieldStatsImplNextHash(seed, bits.z), bits.z);
    FieldStatsValue w = fieldStatsImplWeigh(call, 3u, fieldStatsImplNextHash(seed, bits.w), bits.w);
    FieldStatsAddition addedX = fieldStatsImplTally(call, x), addedY = fieldStatsImplTally(call, y);
    FieldStatsAddition addedZ = fieldStatsImplTally(call, z), addedW = fieldStatsImplTally(call, w);
    fieldStatsImplFinish(call, x, addedX);
    fieldStatsImplFinish(call, y, addedY);
    fieldStatsImplFinish(call, z, addedZ);
    fieldStatsImplFinish(call, w, addedW);
}
