// Records values. The lanes that name the same channel are peers, and write their values side by side as one partial.
// From the ballot that finds them to the one that counts their values there is no branch, at which they might part:
// `&&`, `||` and `?:` have plain variables on their right.
#ifdef GL_COMPUTE_SHADER
uvec4 fieldStatsImplPeers(uint channel) {
    uvec4 pending = subgroupBallot(true), peers = pending;
    if (subgroupBallot(channel != subgroupBroadcastFirst(channel)) == uvec4(0u)) return peers;
    do {
        // The first lane always joins, so the loop ends whatever the shuffle gives.
        uint first = fieldFirstLane(pending), firstChannel = subgroupShuffle(channel, first);
        bool isFirst = first == gl_SubgroupInvocationID, joins = channel == firstChannel || isFirst;
        uvec4 joined = subgroupBallot(joins);
        peers = mix(peers, joined, bvec4(joins));
        pending &= ~joined;
    } while (pending != uvec4(0u));
    return peers;
}
#else
uvec4 fieldStatsImplPeers(uint channel) { return uvec4(1u); }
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
    uint size = floatBitsToUint(value) & 0x7fffffffu, bits = mix(floatBitsToUint(value), 0u, size == 0u);
    bool exists = channel < call.pool.channels, valid = size < 0x7f800000u && exists;
    channel = min(channel, call.pool.channels);
    uint line = fieldStatsImplLine(channel, call.shard);
    uvec2 known = uvec2(FieldWords(call.counters).word[line + FIELD_STATS_MIN], FieldWords(call.counters).word[line + FIELD_STATS_MAX]);
    uvec4 finite = peers & FIELD_LANES_WHERE(valid);
    uvec2 countAndRank = fieldCountAndRank(finite);
    uint invalid = fieldCountAndRank(peers).x - countAndRank.x;
    uint zeros = fieldCountAndRank(finite & FIELD_LANES_WHERE(size == 0u)).x;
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
    // A lane whose leader has not come back to it has an undefined place, which must not lead out of the pool.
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
    if (fieldCountAndRank(peers).y == 0u) place = fieldStatsImplLead(call, weighed.partial);
    fieldStatsImplKeep(call, weighed, FIELD_FROM_FIRST_OF(peers, place));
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
    uvec2 countAndRank = fieldCountAndRank(peers);
    bvec4 leads = bvec4(false);
    for (uint i = countAndRank.y; i < 4u; i += countAndRank.x) {
        bvec4 isThis = equal(uvec4(i), uvec4(0u, 1u, 2u, 3u));
        uvec4 partial = isThis.x ? x.partial : isThis.y ? y.partial : isThis.z ? z.partial : w.partial;
        places = mix(places, uvec4(fieldStatsImplLead(call, partial)), isThis);
        leads = mix(leads, bvec4(true), isThis);
    }
    places.x = FIELD_FROM_FIRST_OF(peers, places.x);
    places.y = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.y), places.y);
    places.z = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.z), places.z);
    places.w = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.w), places.w);
    fieldStatsImplKeep(call, x, places.x);
    fieldStatsImplKeep(call, y, places.y);
    fieldStatsImplKeep(call, z, places.z);
    fieldStatsImplKeep(call, w, places.w);
}
