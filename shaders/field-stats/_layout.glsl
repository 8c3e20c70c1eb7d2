// The stats' memory. src/layout.rs has the host's side, and docs/stats-internals.md the whole design.

// That share of `count`, rounded down. Shares and hashes alike count in units of 2^-32.
uint fieldStatsImplShareOf(uint share, uint count) {
    uint whole, fraction;
    umulExtended(share, count, whole, fraction);
    return whole;
}

// ---- What the calls of one step add up ----

// Lanes combine their values in groups of at most this many, which is as many as a `uint` has bits to mark them.
const uint FIELD_STATS_LANES = 32u;
// Atomics on one cache line run one after another, so busy counters keep apart.
const uint FIELD_STATS_LINE_WORDS = 32u;

// A partial's sums count in units that suit its largest value. Two neighbouring float exponents make one scale.
const uint FIELD_STATS_SCALES = 128u;
// Each lane's term of a sum has this many bits and a sign, so that 32 of them fit in an `int`.
const uint FIELD_STATS_TERM_BITS = 26u;
// A scale's unit is 2^(2 * scale - this), so the largest value of the scale just fills a term.
const int FIELD_STATS_UNIT_BIAS = 127 + int(FIELD_STATS_TERM_BITS) - 1;

const uint FIELD_STATS_SIZE_BITS = 0x7fffffffu, FIELD_STATS_INFINITY = 0x7f800000u, FIELD_STATS_MANTISSA_BITS = 23u;

// `extremes` are the inverse of the least key, and the greatest key.
// Apart from its top bit, the larger of the two is the largest magnitude.
uint fieldStatsImplScale(uvec2 extremes) {
    uint exponent = (max(extremes.x, extremes.y) & FIELD_STATS_SIZE_BITS) >> FIELD_STATS_MANTISSA_BITS;
    return (max(exponent, 1u) + 1u) / 2u;
}

// A stream has a row of counters for each scale. No value has scale 0, so that row holds the counts.
// The sums leave the finite count's column spare, so that a call's first four lanes each add to the column of their number.
const uint FIELD_STATS_ROW = 4u, FIELD_STATS_COUNTS_ROW = 0u;
const uint FIELD_STATS_FINITE = 0u, FIELD_STATS_INVALID = 1u, FIELD_STATS_ZEROS = 2u;
const uint FIELD_STATS_UNITS = 1u, FIELD_STATS_SQUARES_LOW = 2u, FIELD_STATS_SQUARES_HIGH = 3u;

struct FieldStatsCounter { uint low, high; };

// These only rise within a step, so a stale copy costs no more than an atomic that was not needed.
struct FieldStatsNotices {
    uint inverseLeast; // the least key, inverted so that zero means none
    uint greatest;     // the greatest key
    uint drawFloor;    // the draw's levels below this one have overflowed
    uint hasGaps;      // whether a finite value could not be kept
};

// A channel is spread over several streams, its shards. The channel after the last takes the calls out of range.
struct FieldStatsStream {
    FieldStatsNotices notices;
    uint inverseCulprit; // the lowest ordinal that gave a NaN or Inf, inverted
    uint turn;           // deals the shards out, where lanes are alone
    uint padding[FIELD_STATS_LINE_WORDS - 6u];
    FieldStatsCounter counters[FIELD_STATS_SCALES * FIELD_STATS_ROW];
};
const uint FIELD_STATS_STREAM_WORDS = FIELD_STATS_LINE_WORDS + 2u * FIELD_STATS_SCALES * FIELD_STATS_ROW;
layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldStatsStreams { FieldStatsStream stream[]; };

// Each level of the draw is half as likely as the one below. A channel's levels share these cells, and a busy one has
// many, to spread its atomics.
const uint FIELD_STATS_LEVELS = 32u, FIELD_STATS_CELLS = 512u;
const uint FIELD_STATS_MOST_CHANNELS = 64u;
const uint FIELD_STATS_CELL_LINES = FIELD_STATS_MOST_CHANNELS * FIELD_STATS_CELLS / FIELD_STATS_LINE_WORDS;

// Where a cell is counted. Cells share a line only when every line has one.
uint fieldStatsImplCellCounter(uint channels, uint channel, uint cell) {
    uint ordinal = cell * channels + channel;
    return (ordinal % FIELD_STATS_CELL_LINES) * FIELD_STATS_LINE_WORDS + ordinal / FIELD_STATS_CELL_LINES;
}

// A bin of the first round spans at most 23 bits of a key, and each later round resolves three or more.
const uint FIELD_STATS_MOST_ROUNDS = 9u;

struct FieldStatsChannelTally {
    uint claimedPages;
    // The reduce pass's progress.
    uint sharesDone;
    uint sharesClaimed[FIELD_STATS_MOST_ROUNDS];
    uint padding[FIELD_STATS_LINE_WORDS - 2u - FIELD_STATS_MOST_ROUNDS];
    uint roundsDone; // on a line of its own, since waiting workgroups poll it
    uint morePadding[FIELD_STATS_LINE_WORDS - 1u];
};
// The arguments of a round's two dispatches, where it has its own. They stay zero unless the round is needed.
struct FieldStatsRoundGroups { uint count[3], settle[3]; };

layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldStatsTallies {
    FieldStatsRoundGroups roundGroups[FIELD_STATS_MOST_ROUNDS];
    coherent volatile uint claimedPages; // by all channels
    coherent volatile uint hasBadSlot;
    uint padding[2u * FIELD_STATS_LINE_WORDS - 6u * FIELD_STATS_MOST_ROUNDS - 2u];
    uint cellCounts[FIELD_STATS_CELL_LINES * FIELD_STATS_LINE_WORDS];
    coherent volatile FieldStatsChannelTally channel[];
};

// ---- Where the values of one step wait ----

// One of the pages that all streams share.
struct FieldStatsPageState {
    uint owner;   // free, released, or the tag of the stream's page that it stands for
    uint written; // counted only while it is borrowed
};
layout(std430, buffer_reference, buffer_reference_align = 8) coherent buffer FieldStatsPageStates { FieldStatsPageState page[]; };

// An entry of the page table is twice the page's number, and one more if the page is borrowed.
const uint FIELD_STATS_UNCLAIMED = 0u, FIELD_STATS_BORROWED = 1u, FIELD_STATS_NO_PAGE = 0xfffffffeu;

// All the memory that a step writes. The reduce pass can read one bank while the next step writes another.
struct FieldStatsBank {
    uvec2 streams;    // FieldStatsStreams
    uint seed;        // of the step and the pass
    uint channels;
    uint shards;      // the streams of a channel, which are a power of two
    uint drawRate;    // a call enters the draw if its hash is below this
    uvec2 tallies;    // FieldStatsTallies
    uvec2 pages;      // the kept values, as keys
    uint pageBits;    // a page holds 2^pageBits values
    uint homePages;   // a stream's first pages are its own; it claims later ones from the shared pages
    uvec2 pageTable;  // an entry for each page of each stream
    uint streamPages; // the most pages that one stream can have
    uint sharedPages;
    uvec2 pageStates; // FieldStatsPageStates
    uint keep;
    uint drawWords;   // each channel's part of `draws`
    uvec2 draws;      // the drawn values, as keys
};

uint fieldStatsImplDividedByShards(FieldStatsBank bank, uint count) { return count >> findMSB(bank.shards); }

// One level's place within a channel's part of the draws.
struct FieldStatsRung {
    uint first;
    uint cells;
    uint cellRoom;
    uint firstCell; // cells are numbered from the rarest level down
};

// The one address that shaders are given. Only the bank changes from pass to pass.
layout(std430, buffer_reference, buffer_reference_align = 16) readonly restrict buffer FieldStatsHeader {
    FieldStatsBank bank;
    uvec2 results;   // a FieldStatsResult for each channel, and then FieldStatsSlots
    uint targets;    // the entries in a sketch
    uint stateSlots;
    uvec2 scratch;   // the reduce pass's own
    FieldStatsRung ladder[FIELD_STATS_LEVELS];
    uint targetShares[]; // where the lower half of the targets lie, in units of 2^-32 of all values
};
const uint FIELD_STATS_BYTES_BEFORE_LADDER = 112u;

// ---- The results ----

// All zeros for a channel that is empty or out of range. Counts stop at 2^32 - 1.
#ifndef FIELD_SCALAR_STATS
#define FIELD_SCALAR_STATS
#pragma field_public(FIELD_SCALAR_STATS)
struct FieldScalarStats {
    uint calls, finiteCount, invalidCount, nonZeroCount, droppedPartials;
    float min, max, mean, variance, standardDeviation, sum, sumSquares;
};
#pragma field_private
#endif

struct FieldStatsFirstInvalid {
    uvec2 step;
    uint invocation;
    uint epoch; // the rest counts only while this is the host's epoch, so clearing it takes no command
};

struct FieldStatsFigures {
    FieldScalarStats forShaders;
    uint exponent;   // the units of the two sums follow from it; see _figures.glsl
    uint hasBadSlot;
    uvec2 padding;
    uvec4 sum, squares;
    uvec2 finite, invalid, zeros, outOfRange;
    uvec2 missedValues, missedPartials; // by the moments; only saved stats of format 1 have any
    FieldStatsFirstInvalid firstInvalid;
};

// The sorted values from index `below` to `upTo - 1` lie from `lowest` to `highest`.
struct FieldStatsEntry {
    uint lowest, highest; // as floats' bits in the results, and as keys while the reduce pass works
    uint below, upTo;
};

// The reduce pass reads what other threads have just written.
#ifndef FIELD_STATS_COHERENT
#define FIELD_STATS_COHERENT
#endif
layout(std430, buffer_reference, buffer_reference_align = 16) FIELD_STATS_COHERENT buffer FieldStatsResult {
    FieldStatsFigures figures;
    uint kept; // the values that the sketch was made from
    uint padding[3];
    FieldStatsEntry entries[];
};
const uint FIELD_STATS_BYTES_BEFORE_ENTRIES = 176u, FIELD_STATS_ENTRY_BYTES = 16u;

// Shaders only say what a slot is to follow, and the reduce pass moves its value.
struct FieldStatsSlot {
    uint hasValue, value;
    uint askedChannel; // counted from 1
    uint askedQ, askedHalfLife;
    uint hasSeed, seed; // what the first to ask were told
    uint residue;       // what rounding has left out of `value`
};
layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldStatsSlots { FieldStatsSlot slot[]; };
const float FIELD_STATS_Q_OF_MEAN = -1.0;

// A channel's result. The slots begin where that of the channel after the last would.
uvec2 fieldStatsImplResultAt(uvec2 results, uint targets, uint channel) {
    uint offset = channel * (FIELD_STATS_BYTES_BEFORE_ENTRIES + targets * FIELD_STATS_ENTRY_BYTES);
    uint low = results.x + offset;
    return uvec2(low, results.y + uint(low < offset));
}
