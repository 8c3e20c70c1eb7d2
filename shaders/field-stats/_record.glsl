// Records values. The lanes that name the same channel are peers, and write their values side by side as one partial.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_shuffle : require

// The lowest lane in a mask. AMD's compiler in Mesa 22.3 fails on subgroupBallotFindLSB of a mask that differs by lane.
uint fieldStatsImplFirst(uvec4 lanes) {
    // An empty word gives all ones, and so loses.
    uvec4 firsts = uvec4(findLSB(lanes)) | uvec4(0u, 32u, 64u, 96u);
    return min(min(firsts.x, firsts.y), min(firsts.z, firsts.w));
}

uvec4 fieldStatsImplPeers(uint channel) {
    uvec4 pending = subgroupBallot(true), peers = pending;
    if (FIELD_COUNT(channel != FIELD_FROM_LEADER(channel)) == 0u) return peers;
    do {
        // The first lane always joins, so the loop ends whatever the shuffle gives.
        uint first = fieldStatsImplFirst(pending), firstChannel = subgroupShuffle(channel, first);
        bool joins = channel == firstChannel || first == gl_SubgroupInvocationID;
        uvec4 joined = subgroupBallot(joins);
        if (joins) peers = joined;
        pending &= ~joined;
    } while (pending != uvec4(0u));
    return peers;
}

// How many peers there are, and how many of them come before this lane.
uvec2 fieldStatsImplCountAndRank(uvec4 peers) { return uvec2(subgroupBallotBitCount(peers), subgroupBallotExclusiveBitCount(peers)); }
uvec4 fieldStatsImplWhere(uvec4 peers, bool holds) { return peers & subgroupBallot(holds); }
uint fieldStatsImplFromFirst(uvec4 peers, uint value) { return subgroupShuffle(value, fieldStatsImplFirst(peers)); }
#else
uvec4 fieldStatsImplPeers(uint channel) { return uvec4(1u); }
uvec2 fieldStatsImplCountAndRank(uvec4 peers) { return uvec2(peers.x, 0u); }
uvec4 fieldStatsImplWhere(uvec4 peers, bool holds) { return peers & uint(holds); }
uint fieldStatsImplFromFirst(uvec4 peers, uint value) { return value; }
#endif

// Read from the header at the start of a call, so that the leader does not wait for it later.
struct FieldStatsCall {
    FieldStatsPool pool;
    uvec2 counters;
    uint shard;
};

FieldStatsCall fieldStatsImplBegin(uvec2 address) {
    return FieldStatsCall(FieldStatsHeader(address).pool, FieldStatsHeader(address).counters, fieldShard(FIELD_ORDINAL(), 4u));
}

struct FieldStatsValue {
    // The channel, and how many of the peers' values are finite, invalid and zero.
    uvec4 partial;
    uint bits, rank;
    bool valid;
    // The extremes so far. They may be stale, which only costs an atomic that was not needed.
    uvec2 known;
};

FieldStatsValue fieldStatsImplWeigh(FieldStatsCall call, uvec4 peers, uint channel, float value) {
    uint size = floatBitsToUint(value) & 0x7fffffffu, bits = size == 0u ? 0u : floatBitsToUint(value);
    bool valid = size < 0x7f800000u && channel < call.pool.channels;
    channel = min(channel, call.pool.channels);
    uint line = fieldStatsImplLine(channel, call.shard);
    uvec2 known = uvec2(FieldWords(call.counters).word[line + FIELD_STATS_MIN], FieldWords(call.counters).word[line + FIELD_STATS_MAX]);
    uvec4 finite = fieldStatsImplWhere(peers, valid);
    uvec2 countAndRank = fieldStatsImplCountAndRank(finite);
    uint invalid = fieldStatsImplCountAndRank(peers).x - countAndRank.x;
    uint zeros = fieldStatsImplCountAndRank(fieldStatsImplWhere(finite, size == 0u)).x;
    return FieldStatsValue(uvec4(channel, countAndRank.x, invalid, zeros), bits, countAndRank.y, valid, known);
}

// One of the peers does this for all: it counts the partial, and returns its place in the pool.
uint fieldStatsImplLead(FieldStatsCall call, uvec4 partial) {
    FieldWords counters = FieldWords(call.counters);
    uint channel = partial.x, count = partial.y, line = fieldStatsImplLine(channel, call.shard), place = FIELD_STATS_NO_ROOM;
    if (count != 0u) {
        place = fieldStatsImplReserve(call.pool, channel, call.shard, count);
        if (place == FIELD_STATS_NO_ROOM) {
            fieldAdd64(counters, line + FIELD_STATS_DROPPED_PARTIALS, 1u);
            fieldAdd64(counters, line + FIELD_STATS_DROPPED_VALUES, count);
            fieldAdd64(counters, fieldStatsImplLine(call.pool.channels, call.shard) + FIELD_STATS_DROPPED_VALUES, count);
        }
    }
    fieldAdd64(counters, line + FIELD_STATS_INVALID, partial.z);
    fieldAdd64(counters, line + FIELD_STATS_ZERO, partial.w);
    return place;
}

void fieldStatsImplKeep(FieldStatsCall call, FieldStatsValue value, uint place) {
    if (!value.valid) return;
    if (place <= call.pool.pageCount * call.pool.pageRoom - value.partial.y) FieldWords(call.pool.values).word[place + value.rank] = value.bits;
    uint key = fieldKey(value.bits), line = fieldStatsImplLine(value.partial.x, call.shard);
    if (~key > value.known.x) atomicMax(FieldWords(call.counters).word[line + FIELD_STATS_MIN], ~key);
    if (key > value.known.y) atomicMax(FieldWords(call.counters).word[line + FIELD_STATS_MAX], key);
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplBegin(address);
    uint place = FIELD_STATS_NO_ROOM;
    uvec4 peers = fieldStatsImplPeers(min(channel, call.pool.channels));
    FieldStatsValue weighed = fieldStatsImplWeigh(call, peers, channel, value);
    if (fieldStatsImplCountAndRank(peers).y == 0u) place = fieldStatsImplLead(call, weighed.partial);
    fieldStatsImplKeep(call, weighed, fieldStatsImplFromFirst(peers, place));
}

// Most of a call's time is its leader's wait for room, so the first four peers each lead one component.
void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplBegin(address);
    first = min(first, call.pool.channels);
    uvec4 peers = fieldStatsImplPeers(first), places = uvec4(FIELD_STATS_NO_ROOM);
    FieldStatsValue x = fieldStatsImplWeigh(call, peers, first, values.x);
    FieldStatsValue y = fieldStatsImplWeigh(call, peers, first + 1u, values.y);
    FieldStatsValue z = fieldStatsImplWeigh(call, peers, first + 2u, values.z);
    FieldStatsValue w = fieldStatsImplWeigh(call, peers, first + 3u, values.w);
    uvec2 countAndRank = fieldStatsImplCountAndRank(peers);
    bvec4 leads = bvec4(false);
    for (uint i = countAndRank.y; i < 4u; i += countAndRank.x) {
        bvec4 isThis = equal(uvec4(i), uvec4(0u, 1u, 2u, 3u));
        uvec4 partial = isThis.x ? x.partial : isThis.y ? y.partial : isThis.z ? z.partial : w.partial;
        places = mix(places, uvec4(fieldStatsImplLead(call, partial)), isThis);
        leads = mix(leads, bvec4(true), isThis);
    }
    places.x = fieldStatsImplFromFirst(peers, places.x);
    places.y = fieldStatsImplFromFirst(fieldStatsImplWhere(peers, leads.y), places.y);
    places.z = fieldStatsImplFromFirst(fieldStatsImplWhere(peers, leads.z), places.z);
    places.w = fieldStatsImplFromFirst(fieldStatsImplWhere(peers, leads.w), places.w);
    fieldStatsImplKeep(call, x, places.x);
    fieldStatsImplKeep(call, y, places.y);
    fieldStatsImplKeep(call, z, places.z);
    fieldStatsImplKeep(call, w, places.w);
}
