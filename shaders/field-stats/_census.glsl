// Finds how many values each channel has and whether all were kept, and deals the workgroups out to the channels.
// Every workgroup works this out for itself, from counters that nothing changes any more.

const uint MOST_CHANNELS = 64u, MOST_SHARDS = 16u;
// Values are read in tiles, each by one row of a workgroup's threads.
const uint TILE_VALUES = 1024u, ROW_THREADS = 32u, ROWS = THREADS / ROW_THREADS;

struct Channel {
    uint index;
    uint finite;       // it stops at one more than `keep`
    uint longestShard; // the same
    uint leastKey, greatestKey;
    uint drawFloor;
    bool hasGaps;
    bool keepsAll;     // otherwise the sketch is made from the draw
};

uint shardCount() { return 1u << pc.bank.shardBits; }
uint streamOf(uint channel, uint shard) { return (channel << pc.bank.shardBits) + shard; }
uint equalShare() { return pc.bank.keep / pc.bank.channels; }
uint tilesFor(uint values) { return (values + TILE_VALUES - 1u) / TILE_VALUES; }
uint plusUpToKeep(uint a, uint b) { return min(a + b, pc.bank.keep + 1u); }

// All but `keepsAll`, which depends on the other channels. An empty channel gets the keys of zero.
Channel surveyChannel(uint index) {
    Channel channel = Channel(index, 0u, 0u, ~0u, 0u, 0u, false, false);
    // Where there are fewer shards, the spare trips read them again. The loads can then all be sent at once.
    UNROLL for (uint shard = 0u; shard < MOST_SHARDS; shard++) {
        uint stream = streamOf(index, shard & (shardCount() - 1u));
        FieldStatsNotices notices = STREAMS.stream[stream].notices;
        FieldStatsCounter counter = STREAMS.stream[stream].counters[FIELD_STATS_FINITE];
        uint finite = min(counter.high != 0u ? ~0u : counter.low, pc.bank.keep + 1u);
        channel.finite = plusUpToKeep(channel.finite, shard < shardCount() ? finite : 0u);
        channel.longestShard = max(channel.longestShard, finite);
        channel.leastKey = min(channel.leastKey, ~notices.inverseLeast);
        channel.greatestKey = max(channel.greatestKey, notices.greatest);
        channel.drawFloor = max(channel.drawFloor, notices.drawFloor);
        channel.hasGaps = channel.hasGaps || notices.hasGaps != 0u;
    }
    if (channel.finite == 0u) channel.leastKey = channel.greatestKey = fieldKey(0u);
    return channel;
}

// A channel's tiles are counted in `shares` parts, of which this workgroup's is `share`. A spare one has none.
struct Job {
    Channel channel;
    uint share, shares;
};

shared uint channelValues[MOST_CHANNELS], channelTiles[MOST_CHANNELS], channelHelpers[MOST_CHANNELS];

bool keepsAll(Channel channel, uint allValues) {
    return !channel.hasGaps && (allValues <= pc.bank.keep || channel.finite <= equalShare());
}

// The first workgroups have a channel each. The `helpers` after them go to the channels with the most to count.
Job takeJob(uint group, uint helpers) {
    uint channels = pc.bank.channels, allValues = 0u, allTiles = 0u;
    bool surveys = THREAD < channels;
    Channel surveyed;
    if (surveys) {
        surveyed = surveyChannel(THREAD);
        channelValues[THREAD] = surveyed.finite;
    }
    barrier();
    for (uint i = 0u; i < channels; i++) allValues = plusUpToKeep(allValues, channelValues[i]);
    if (surveys) {
        // A draw's cells end in tiles that are not full, and even a small one has such a cell at most levels.
        uint drawTiles = 2u * tilesFor(min(pc.bank.drawWords, equalShare())) + FIELD_STATS_LEVELS;
        channelTiles[THREAD] = keepsAll(surveyed, allValues) ? tilesFor(surveyed.finite) : drawTiles;
    }
    barrier();
    if (surveys) {
        for (uint i = 0u; i < channels; i++) allTiles += channelTiles[i];
        uint tiles = channelTiles[THREAD];
        channelHelpers[THREAD] = min(tiles * helpers / max(allTiles, 1u), tiles / ROWS);
    }
    barrier();
    uint index = group, share = 0u;
    if (group >= channels) {
        share = group - channels + 1u;
        for (index = 0u; index + 1u < channels && share > channelHelpers[index]; index++) share -= channelHelpers[index];
    }
    Channel channel = surveyChannel(index);
    channel.keepsAll = keepsAll(channel, allValues);
    return Job(channel, share, 1u + channelHelpers[index]);
}
