// Records one value. The lanes that name the same channel write their values side by side, as one partial.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_shuffle : require

// The ballot of the lanes that name this lane's channel.
uvec4 fieldStatsImplPeers(uint channel) {
    uvec4 pending = subgroupBallot(true), peers = pending;
    if (FIELD_COUNT(channel != FIELD_FROM_LEADER(channel)) == 0u) return peers;
    do {
        // The first lane always joins, so the loop ends whatever the shuffle gives.
        uint first = subgroupBallotFindLSB(pending), firstChannel = subgroupShuffle(channel, first);
        bool joins = channel == firstChannel || first == gl_SubgroupInvocationID;
        uvec4 joined = subgroupBallot(joins);
        if (joins) peers = joined;
        pending &= ~joined;
    } while (pending != uvec4(0u));
    return peers;
}
#endif

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldStatsPool pool = header.pool;
    FieldWords counters = FieldWords(header.counters);
    uint size = floatBitsToUint(value) & 0x7fffffffu, bits = size == 0u ? 0u : floatBitsToUint(value);
    bool valid = size < 0x7f800000u && channel < pool.channels;
    channel = min(channel, pool.channels);
    uint shard = fieldShard(FIELD_ORDINAL(), 4u), line = fieldStatsImplLine(channel, shard);
    // These may be stale, which only costs an atomic that was not needed.
    uvec2 known = uvec2(counters.word[line + FIELD_STATS_MIN], counters.word[line + FIELD_STATS_MAX]);

#ifdef GL_COMPUTE_SHADER
    uvec4 peers = fieldStatsImplPeers(channel), partial = peers & subgroupBallot(valid);
    uint count = subgroupBallotBitCount(partial), rank = subgroupBallotExclusiveBitCount(partial);
    uint invalid = subgroupBallotBitCount(peers) - count, zeros = subgroupBallotBitCount(partial & subgroupBallot(size == 0u));
    uint leader = subgroupBallotFindLSB(peers);
    bool leads = leader == gl_SubgroupInvocationID;
#else
    uint count = uint(valid), rank = 0u, invalid = uint(!valid), zeros = uint(valid && size == 0u);
    bool leads = true;
#endif

    uint place = FIELD_STATS_NO_ROOM;
    if (leads) {
        if (count != 0u) {
            place = fieldStatsImplReserve(pool, channel, shard, count);
            if (place == FIELD_STATS_NO_ROOM) {
                fieldAdd64(counters, line + FIELD_STATS_DROPPED_PARTIALS, 1u);
                fieldAdd64(counters, line + FIELD_STATS_DROPPED_VALUES, count);
                fieldAdd64(counters, fieldStatsImplLine(pool.channels, shard) + FIELD_STATS_DROPPED_VALUES, count);
            }
        }
        fieldAdd64(counters, line + FIELD_STATS_INVALID, invalid);
        fieldAdd64(counters, line + FIELD_STATS_ZERO, zeros);
    }
#ifdef GL_COMPUTE_SHADER
    place = subgroupShuffle(place, leader);
#endif
    if (!valid) return;
    if (place <= pool.pageCount * pool.pageRoom - count) FieldWords(pool.values).word[place + rank] = bits;
    if (~fieldKey(bits) > known.x) atomicMax(counters.word[line + FIELD_STATS_MIN], ~fieldKey(bits));
    if (fieldKey(bits) > known.y) atomicMax(counters.word[line + FIELD_STATS_MAX], fieldKey(bits));
}
