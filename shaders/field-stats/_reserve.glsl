// Finds room in the pool for a partial: the values that one subgroup gives one channel in one call.
const uint FIELD_STATS_NO_ROOM = 0xffffffffu;

uint fieldStatsImplTake(FieldStatsPool pool, uint page, uint count) {
    uint at = fieldStatsImplPage(pool, page);
    uint before = atomicAdd(FieldWords(pool.tables).word[at + FIELD_STATS_FILL], count);
    if (before + count <= pool.pageRoom) return page * pool.pageRoom + before;
    if (before <= pool.pageRoom) FieldWords(pool.tables).word[at + FIELD_STATS_CLOSED] = before + 1u;
    // A closed page stays overfull, but its count must not run on until it wraps.
    else atomicAdd(FieldWords(pool.tables).word[at + FIELD_STATS_FILL], -count);
    return FIELD_STATS_NO_ROOM;
}

// Each channel and shard walks the pages from a home of its own, claiming free ones and passing those of others.
// Racing subgroups walk the same way and so share a page, and nobody ever waits.
uint fieldStatsImplReserve(FieldStatsPool pool, uint channel, uint shard, uint count) {
    FieldWords tables = FieldWords(pool.tables);
    uint line = fieldStatsImplLine(channel, shard), mask = pool.pageCount - 1u;
    uint beforeHome = shard * (pool.pageCount / FIELD_STATS_SHARDS) + channel * pool.channelSpacing - 1u;
    uint place = pool.channels == 1u ? fieldStatsImplTake(pool, shard, count) : FIELD_STATS_NO_ROOM;
    if (place != FIELD_STATS_NO_ROOM) return place;
    uint cursor = FieldLiveWords(pool.tables).word[line];
    if (cursor - 1u < pool.pageCount) place = fieldStatsImplTake(pool, beforeHome + cursor & mask, count);
    if (place != FIELD_STATS_NO_ROOM) return place;
    while (place == FIELD_STATS_NO_ROOM && ++cursor <= pool.pageCount) {
        uint page = beforeHome + cursor & mask;
        uint owner = atomicCompSwap(tables.word[fieldStatsImplPage(pool, page) + FIELD_STATS_OWNER], 0u, channel + 1u);
        if (owner == 0u || owner == channel + 1u) place = fieldStatsImplTake(pool, page, count);
        if (owner == 0u) tables.word[fieldStatsImplList(pool, channel) + atomicAdd(tables.word[fieldStatsImplListLength(channel)], 1u)] = page;
    }
    atomicMax(tables.word[line], min(cursor, pool.pageCount + 1u));
    return place;
}
