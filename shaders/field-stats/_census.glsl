// Finds how many values each channel has and whether all were kept, and deals the workgroups out to the channels.
// Every workgroup works this out for itself, from counters that nothing changes any more.

// Values are read in tiles, each by one row of a workgroup's threads.
const uint TILE_VALUES = 1024u, ROW_THREADS = 32u, ROWS = THREADS / ROW_THREADS;

struct Channel {
    uint index;
    uint finite;       // it stops at one more than `keep`
    uint longestShard;
    uint leastKey, greatestKey;
    uint drawFloor;
    bool keepsAll;     // otherwise the sketch is made from the draw
};

uint dividedByShards(uint count) { return fieldStatsImplDividedByShards(pc.bank, count); }
uint streamOf(uint channel, uint shard) { return channel * pc.bank.shards + shard; }
uint equalShare() { return pc.bank.keep / pc.bank.channels; }
uint tilesFor(uint values) { return (values + TILE_VALUES - 1u) / TILE_VALUES; }
uint plusUpToKeep(uint a, uint b) { return min(a + b, pc.bank.keep + 1u); }

// What a channel's streams come to.
struct Survey {
    uint finite, longestShard;
    FieldStatsNotices notices;
};
shared Survey surveys[FIELD_STATS_MOST_CHANNELS];

// Every workgroup begins with this. It has a thread for each stream, so that all the loads are sent at once.
void takeCensus() {
    if (THREAD < FIELD_STATS_MOST_CHANNELS) surveys[THREAD] = Survey(0u, 0u, FieldStatsNotices(0u, 0u, 0u, 0u));
    barrier();
    for (uint stream = THREAD; stream < streamOf(pc.bank.channels, 0u); stream += THREADS) {
        FieldStatsNotices notices = STREAMS.stream[stream].notices;
        FieldStatsCounter counter = STREAMS.stream[stream].counters[FIELD_STATS_FINITE];
        // Shards fill evenly, so one that reaches this limit belongs to a channel far past the largest `keep`.
        uint finite = min(counter.high != 0u ? ~0u : counter.low, dividedByShards(~0u)), channel = dividedByShards(stream);
        atomicAdd(surveys[channel].finite, finite);
        atomicMax(surveys[channel].longestShard, finite);
        atomicMax(surveys[channel].notices.inverseLeast, notices.inverseLeast);
        atomicMax(surveys[channel].notices.greatest, notices.greatest);
        atomicMax(surveys[channel].notices.drawFloor, notices.drawFloor);
        atomicMax(surveys[channel].notices.hasGaps, notices.hasGaps);
    }
    barrier();
}

uint finiteValuesOf(uint channel) { return min(surveys[channel].finite, pc.bank.keep + 1u); }

bool isWithinKeep() {
    uint allValues = 0u;
    for (uint channel = 0u; channel < pc.bank.channels; channel++) allValues = plusUpToKeep(allValues, finiteValuesOf(channel));
    return allValues <= pc.bank.keep;
}

// An empty channel gets the keys of zero.
Channel channelAt(uint index, bool withinKeep) {
    FieldStatsNotices notices = surveys[index].notices;
    uint finite = finiteValuesOf(index);
    uvec2 keys = finite == 0u ? uvec2(fieldKey(0u)) : uvec2(~notices.inverseLeast, notices.greatest);
    bool keepsAll = notices.hasGaps == 0u && (withinKeep || finite <= equalShare());
    return Channel(index, finite, surveys[index].longestShard, keys.x, keys.y, notices.drawFloor, keepsAll);
}

// A channel's tiles are counted in `shares` parts, of which this workgroup's is `share`. A spare one has none.
struct Job {
    Channel channel;
    uint share, shares;
};

uint tilesToCount(Channel channel) {
    // A draw's cells end in tiles that are not full, and even a small one has such a cell at most levels.
    uint drawTiles = 2u * tilesFor(min(pc.bank.drawWords, equalShare())) + FIELD_STATS_LEVELS;
    return channel.keepsAll ? tilesFor(channel.finite) : drawTiles;
}

shared uint channelTiles[FIELD_STATS_MOST_CHANNELS], jobChannel, jobShare, jobShares;

// The first workgroups have a channel each. The `helpers` after them go to the channels with the most to count.
// A thread for each channel works out whether this workgroup is one of that channel's.
Job takeJob(uint group, uint helpers) {
    uint channels = pc.bank.channels;
    bool withinKeep = isWithinKeep();
    // One channel has nothing to deal out, which saves the barriers below.
    if (channels == 1u) {
        Channel only = channelAt(0u, withinKeep);
        return Job(only, group, 1u + min(helpers, tilesToCount(only) / ROWS));
    }
    if (THREAD < channels) channelTiles[THREAD] = tilesToCount(channelAt(THREAD, withinKeep));
    if (THREAD == 0u) jobChannel = jobShare = jobShares = 0u;
    barrier();
    if (THREAD < channels) {
        uint tiles = channelTiles[THREAD], tilesBefore = 0u, allTiles = 0u;
        for (uint channel = 0u; channel < channels; channel++) {
            tilesBefore += channel < THREAD ? channelTiles[channel] : 0u;
            allTiles += channelTiles[channel];
        }
        uvec2 helperRange = uvec2(tilesBefore, tilesBefore + tiles) * helpers / max(allTiles, 1u);
        uint ownHelpers = min(helperRange.y - helperRange.x, tiles / ROWS), firstGroup = channels + helperRange.x;
        if (group == THREAD || (group >= firstGroup && group < firstGroup + ownHelpers)) {
            jobChannel = THREAD;
            jobShare = group == THREAD ? 0u : 1u + (group - firstGroup);
            jobShares = 1u + ownHelpers;
        }
    }
    barrier();
    return Job(channelAt(jobChannel, withinKeep), jobShare, jobShares);
}
