// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#include "_loads.glsl"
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

FieldStatsValue fieldStatsImplAddUp(FieldStatsBank bank, FieldStatsValue value, FieldStatsPartial partial) {
    value.peers = partial.finiteLanes | partial.invalidLanes;
    value.finiteLanes = partial.finiteLanes;
    value.added = fieldStatsImplTally(FieldStatsStreams(bank.streams), value.stream, partial, value.seen);
    return value;
}

// The shard follows the first lane's hash, which spreads even one subgroup's long loop evenly over the shards.
uint fieldStatsImplChooseStream(FieldStatsBank bank, uint channel, uint hash) {
    uint firstStream = channel << bank.shardBits, shardMask = (1u << bank.shardBits) - 1u;
    uint choice = FIELD_FROM_ONE(hash);
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    choice += atomicAdd(FieldStatsStreams(bank.streams).stream[firstStream + (choice & shardMask)].turn, 1u);
#endif
    return firstStream + (choice & shardMask);
}

// A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
FieldStatsValue fieldStatsImplBegin(FieldStatsBank bank, uint channel, uint bits) {
    FieldStatsValue value;
    uint size = bits & FIELD_STATS_SIZE_BITS;
    value.hash = fieldStatsImplNextHash(bank.seed, bits);
    value.isFinite = size < FIELD_STATS_INFINITY && channel < bank.channels;
    channel = min(channel, bank.channels);
    bits = value.isFinite && size != 0u ? bits : 0u;
    value.key = fieldKey(bits);
    value.stream = fieldStatsImplChooseStream(bank, channel, value.hash);
    value.seen = fieldStatsImplLoadNotices(bank.streams, value.stream);
#ifdef GL_COMPUTE_SHADER
    // The common case has a copy of the tally to itself, in which the compiler knows the lanes.
    uint firstChannel = FIELD_STATS_FROM_LANE(channel, 0u);
    bool isWhole = fieldStatsImplLanesWhere(value.isFinite && channel == firstChannel) == fieldStatsImplAllLanes();
    if (gl_SubgroupSize >= FIELD_STATS_FEWEST_WHOLE && isWhole) return fieldStatsImplAddUp(bank, value, fieldStatsImplCombineWhole(bits));
#endif
    return fieldStatsImplAddUp(bank, value, fieldStatsImplCombine(fieldStatsImplPeers(channel), bits, value.isFinite));
}

void fieldStatsImplFinish(uvec2 header, FieldStatsBank bank, FieldStatsValue value) {
    FieldStatsStreams streams = FieldStatsStreams(bank.streams);
    if (!value.isFinite) {
        fieldStatsImplBlame(streams, value.stream, FIELD_ORDINAL());
    } else if (fieldStatsImplReaches(value.hash, bank.drawRate, value.seen.drawFloor)) {
        fieldStatsImplDraw(header, value.stream, value.hash, value.key);
    }
    fieldStatsImplCarry(streams, value.stream, value.added);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (value.seen.hasGaps != 0u) return;
    // Loaded again, so that what only this needs is neither fetched nor held in registers before.
    bank = fieldStatsImplLoadBank(header);
    bool isKept = fieldStatsImplKeep(bank, value.stream, value.peers, value.finiteLanes, value.added.before, value.key);
    if (!isKept) atomicMax(streams.stream[value.stream].notices.hasGaps, 1u);
}

void fieldStatsImplRecordIn(uvec2 header, FieldStatsBank bank, uint channel, float value) {
    fieldStatsImplFinish(header, bank, fieldStatsImplBegin(bank, channel, floatBitsToUint(value)));
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    fieldStatsImplRecordIn(address, fieldStatsImplLoadBank(address), channel, value);
}

void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsBank bank = fieldStatsImplLoadBank(address);
    first = min(first, bank.channels);
#ifdef GL_COMPUTE_SHADER
    // A GPU is quicker with one copy of the call than with four. It is not told that there are four trips, lest it unroll them.
    if (gl_SubgroupSize >= FIELD_STATS_FEWEST_WHOLE) {
        uint trips = min(4u * bank.channels, 4u);
        for (uint trip = 0u; trip < trips; trip++) {
            fieldStatsImplRecordIn(address, bank, first + trip, values.x);
            values = values.yzwx;
        }
        return;
    }
#endif
    // Lavapipe would count a loop's trips against those of the user's loops.
    fieldStatsImplRecordIn(address, bank, first, values.x);
    fieldStatsImplRecordIn(address, bank, first + 1u, values.y);
    fieldStatsImplRecordIn(address, bank, first + 2u, values.z);
    fieldStatsImplRecordIn(address, bank, first + 3u, values.w);
}
