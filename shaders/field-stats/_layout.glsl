// The stats' memory, in words. src/layout.rs has the host's side.

// A step's values wait in a pool of equal pages, each of which belongs to one channel. Where there is only one
// channel, there is one page for each shard, and no need to look at owners or lists.
struct FieldStatsPool {
    uvec2 tables, values;
    uint pageCount, pageRoom, channelSpacing, channels;
};

layout(std430, buffer_reference) readonly buffer FieldStatsHeader {
    FieldStatsPool pool;
    uvec2 counters, results;
    uint targets, stateSlots;
};

// Each channel has a line of counters for each shard, and so has the channel after the last, which takes the
// calls that were out of range. Counters take two words, and the minimum is stored inverted.
const uint FIELD_STATS_LINE = 32u, FIELD_STATS_SHARDS = 16u;
const uint FIELD_STATS_MIN = 0u, FIELD_STATS_MAX = 1u, FIELD_STATS_INVALID = 2u, FIELD_STATS_ZERO = 4u;
const uint FIELD_STATS_DROPPED_PARTIALS = 6u, FIELD_STATS_DROPPED_VALUES = 8u, FIELD_STATS_BAD_SLOT = 10u;
uint fieldStatsImplLine(uint channel, uint shard) { return (channel * FIELD_STATS_SHARDS + shard) * FIELD_STATS_LINE; }

// The pool's tables: a cursor in a line like the counters', then each page's record, then each channel's page list.
// A channel's list is as long as the word after its first cursor says. A page that is closed holds CLOSED - 1 values.
const uint FIELD_STATS_OWNER = 0u, FIELD_STATS_FILL = 1u, FIELD_STATS_CLOSED = 2u, FIELD_STATS_PAGE_WORDS = FIELD_STATS_LINE;
uint fieldStatsImplPage(FieldStatsPool pool, uint page) { return fieldStatsImplLine(pool.channels, 0u) + page * FIELD_STATS_PAGE_WORDS; }
uint fieldStatsImplList(FieldStatsPool pool, uint channel) { return fieldStatsImplPage(pool, pool.pageCount) + channel * pool.pageCount; }
uint fieldStatsImplListLength(uint channel) { return fieldStatsImplLine(channel, 0u) + 1u; }

uint fieldStatsImplPageValues(FieldStatsPool pool, uint page) {
    uint at = fieldStatsImplPage(pool, page);
    uint fill = FieldWords(pool.tables).word[at + FIELD_STATS_FILL], closed = FieldWords(pool.tables).word[at + FIELD_STATS_CLOSED];
    return closed != 0u ? closed - 1u : fill;
}

// The results: each channel's figures and sketch, then the smoothing slots.
const uint FIELD_STATS_KEPT = 0u, FIELD_STATS_EXPONENT = 1u, FIELD_STATS_LEAST = 2u, FIELD_STATS_GREATEST = 3u;
const uint FIELD_STATS_MEAN = 4u, FIELD_STATS_VARIANCE = 5u;
// The channel's counters from INVALID to DROPPED_VALUES; in channel 0, also those of the channel out of range.
const uint FIELD_STATS_OWN = 4u, FIELD_STATS_STRAY = 12u;
const uint FIELD_STATS_SUMS = 24u, FIELD_STATS_SKETCH = 32u;
uint fieldStatsImplResult(uint targets, uint channel) { return channel * (FIELD_STATS_SKETCH + 4u * targets); }

// Shaders ask for a slot, and the reduce pass moves its value.
const uint FIELD_STATS_HAS_VALUE = 0u, FIELD_STATS_VALUE = 1u, FIELD_STATS_ASKED_CHANNEL = 2u, FIELD_STATS_ASKED_Q = 3u;
const uint FIELD_STATS_ASKED_HALF_LIFE = 4u, FIELD_STATS_HAS_SEED = 5u, FIELD_STATS_SEED = 6u, FIELD_STATS_SLOT_WORDS = 8u;
const float FIELD_STATS_Q_OF_MEAN = -1.0;
