// Records one value. The lanes that name the same channel write their values side by side, as one partial.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_shuffle : require

// Takes the lanes of the lowest channel that is still pending, and gives them their ballot and extremes.
void fieldStatsImplPeers(uint channel, uvec2 keys, inout bool pending, inout uvec4 peers, inout uvec2 extremes) {
    bool mine = channel == subgroupMin(pending ? channel : 0xffffffffu);
    uvec4 ballot = subgroupBallot(mine);
    uvec2 highest = subgroupMax(mine ? keys : uvec2(0u));
    if (mine) {
        pending = false;
        peers = ballot;
        extremes = highest;
    }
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
    uvec2 keys = valid ? uvec2(~fieldKey(bits), fieldKey(bits)) : uvec2(0u), extremes = keys;

#ifdef GL_COMPUTE_SHADER
    bool pending = true;
    uvec4 peers = uvec4(0u);
    fieldStatsImplPeers(channel, keys, pending, peers, extremes);
    if (FIELD_COUNT(pending) != 0u) {
        do fieldStatsImplPeers(channel, keys, pending, peers, extremes); while (FIELD_COUNT(pending) != 0u);
    }
    uvec4 partial = peers & subgroupBallot(valid);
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
            // These may be stale, which only costs an atomic that was not needed.
            uvec2 known = uvec2(counters.word[line + FIELD_STATS_MIN], counters.word[line + FIELD_STATS_MAX]);
            place = fieldStatsImplReserve(pool, channel, shard, count);
            if (extremes.x > known.x) atomicMax(counters.word[line + FIELD_STATS_MIN], extremes.x);
            if (extremes.y > known.y) atomicMax(counters.word[line + FIELD_STATS_MAX], extremes.y);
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
    if (valid && place <= pool.pageCount * pool.pageRoom - count) FieldWords(pool.values).word[place + rank] = bits;
}
