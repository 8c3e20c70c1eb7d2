// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#include "_lanes.glsl"
#include "_partial.glsl"
#include "_tally.glsl"
#include "_keep.glsl"
#include "_draw.glsl"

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
uint fieldStatsImplChooseStream(FieldStatsHeader header, uint channel, uint hash) {
    uint firstStream = channel << header.bank.shardBits, shardMask = (1u << header.bank.shardBits) - 1u;
    uint choice = FIELD_FROM_ONE(hash);
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    choice += atomicAdd(FieldStatsStreams(header.bank.streams).stream[firstStream + (choice & shardMask)].turn, 1u);
#endif
    return firstStream + (choice & shardMask);
}

// A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
FieldStatsValue fieldStatsImplBegin(FieldStatsHeader header, uint channel, uint bits) {
    FieldStatsStreams streams = FieldStatsStreams(header.bank.streams);
    FieldStatsValue value;
    uint size = bits & FIELD_STATS_SIZE_BITS;
    value.hash = fieldStatsImplNextHash(header.bank.seed, bits);
    value.isFinite = size < FIELD_STATS_INFINITY && channel < header.bank.channels;
    channel = min(channel, header.bank.channels);
    bits = value.isFinite && size != 0u ? bits : 0u;
    value.key = fieldKey(bits);
    value.stream = fieldStatsImplChooseStream(header, channel, value.hash);
    value.seen = streams.stream[value.stream].notices;
#ifdef GL_COMPUTE_SHADER
    // The common case has a copy of the tally to itself, in which the compiler knows the lanes.
    uint firstChannel = FIELD_STATS_FROM_LANE(channel, 0u);
    bool isWhole = fieldStatsImplLanesWhere(value.isFinite && channel == firstChannel) == fieldStatsImplAllLanes();
    if (gl_SubgroupSize >= FIELD_STATS_TEAM && isWhole) return fieldStatsImplAddUp(streams, value, fieldStatsImplCombineWhole(bits));
#endif
    return fieldStatsImplAddUp(streams, value, fieldStatsImplCombine(fieldStatsImplPeers(channel), bits, value.isFinite));
}

void fieldStatsImplFinish(FieldStatsHeader header, FieldStatsValue value) {
    FieldStatsStreams streams = FieldStatsStreams(header.bank.streams);
    if (!value.isFinite) {
        fieldStatsImplBlame(streams, value.stream, FIELD_ORDINAL());
    } else if (fieldStatsImplReaches(value.hash, header.bank.drawRate, value.seen.drawFloor)) {
        fieldStatsImplDraw(header, value.stream, value.hash, value.key);
    }
    fieldStatsImplCarry(streams, value.stream, value.added);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (value.seen.hasGaps != 0u) return;
    bool isKept = fieldStatsImplKeep(header, value.stream, value.peers, value.finiteLanes, value.added.before, value.key);
    if (!isKept) atomicMax(streams.stream[value.stream].notices.hasGaps, 1u);
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsHeader header = FieldStatsHeader(address);
    fieldStatsImplFinish(header, fieldStatsImplBegin(header, channel, floatBitsToUint(value)));
}

// Much of a call's time is the wait for its atomics, so all four are sent before any is waited for.
void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsHeader header = FieldStatsHeader(address);
    first = min(first, header.bank.channels);
    FieldStatsValue x = fieldStatsImplBegin(header, first, floatBitsToUint(values.x));
    FieldStatsValue y = fieldStatsImplBegin(header, first + 1u, floatBitsToUint(values.y));
    FieldStatsValue z = fieldStatsImplBegin(header, first + 2u, floatBitsToUint(values.z));
    FieldStatsValue w = fieldStatsImplBegin(header, first + 3u, floatBitsToUint(values.w));
    fieldStatsImplFinish(header, x);
    fieldStatsImplFinish(header, y);
    fieldStatsImplFinish(header, z);
    fieldStatsImplFinish(header, w);
}
