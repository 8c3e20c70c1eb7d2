// The probe's memory, in words. src/layout.rs has the host's side.

// What a step runs under. Only arm.comp writes it, between steps. A call reads each half with one load.
layout(std430, buffer_reference) readonly buffer FieldProbeHeader { uvec4 settings, sampling; };

struct FieldProbeSettings {
    // The step's bank, in words from the header, or 0 if the probe is off.
    uint bank;
    uint seed, firstOrdinal, lastOrdinal;
};

struct FieldProbeSampling {
    uvec2 candidates;
    // The candidates that a cell holds at each level but the busy ones.
    uint cellRoom;
    // The strides of calls that are sure to fill the sample.
    uint enough;
};

// A bank holds one step's counters, and is all zeros when the step begins. Atomics on one cache line run one after
// another, and neighbouring lines share a part of the cache, so the lines that a bank uses lie this far apart.
const uint FIELD_PROBE_LINE = 32u, FIELD_PROBE_PITCH = 33u * FIELD_PROBE_LINE;

// Its first line has the winning kind, and its second how many strides of finite calls the shards have finished. Those
// two are kept apart, since every subgroup of a step's first moments asks for the kind.
const uint FIELD_PROBE_PROGRESS = FIELD_PROBE_PITCH, FIELD_PROBE_STRIDE = 256u;
const uint FIELD_PROBE_SHARD_BITS = 5u, FIELD_PROBE_SHARDS = 1u << FIELD_PROBE_SHARD_BITS;
const uint FIELD_PROBE_SHARD_LINES = FIELD_PROBE_PROGRESS + FIELD_PROBE_PITCH;
// In each shard's line. Minima are stored inverted, so that all extremes are maxima. First come the words that every
// call reads: the kind, the lowest level that is still stored, and the least ordinal with a NaN or an Inf.
const uint FIELD_PROBE_KIND = 0u, FIELD_PROBE_FLOOR = 1u, FIELD_PROBE_CULPRIT = 2u;
// Each call adds to just one of these counters, which take two words.
const uint FIELD_PROBE_NON_ZERO = 4u, FIELD_PROBE_ZERO = 6u, FIELD_PROBE_NAN = 8u, FIELD_PROBE_INF = 10u;
const uint FIELD_PROBE_OUTSIDE = 12u, FIELD_PROBE_MISMATCH = 14u;
// The minimum and the maximum of each component in turn.
const uint FIELD_PROBE_EXTREMES = 16u;

// Candidates for the sample are kept by level, and within a level in cells. Cell c's line has its count at each level.
const uint FIELD_PROBE_LEVELS = 28u, FIELD_PROBE_CELLS = 64u;
const uint FIELD_PROBE_CELL_LINES = FIELD_PROBE_SHARD_LINES + (FIELD_PROBE_SHARDS * FIELD_PROBE_PITCH);
const uint FIELD_PROBE_BANK_LINES = (FIELD_PROBE_CELL_LINES / FIELD_PROBE_PITCH) + FIELD_PROBE_CELLS;

// Most of a step's first calls offer themselves, and at the lowest levels. Runs of tickets share a cell there, so that a
// subgroup's offers fall in one line. That fills the cells less evenly, so they have more room.
const uint FIELD_PROBE_BUSY_LEVELS = 5u, FIELD_PROBE_BUSY_RUN = 32u, FIELD_PROBE_BUSY_ROOM = 4u;

uint fieldProbeImplRoom(uint cellRoom, uint level) {
    return cellRoom * (level < FIELD_PROBE_BUSY_LEVELS ? FIELD_PROBE_BUSY_ROOM : 1u);
}

// The number of a cell's first candidate.
uint fieldProbeImplCellStart(uint cellRoom, uint level, uint cell) {
    uint roomsBelow = level + ((FIELD_PROBE_BUSY_ROOM - 1u) * min(level, FIELD_PROBE_BUSY_LEVELS));
    return (roomsBelow * FIELD_PROBE_CELLS * cellRoom) + (cell * fieldProbeImplRoom(cellRoom, level));
}

// Where a word of a run of lines is, given where it would be if they lay side by side.
#define FIELD_PROBE_SPREAD(word) ((((word) / FIELD_PROBE_LINE) * FIELD_PROBE_PITCH) + ((word) % FIELD_PROBE_LINE))

// A kind is one of these plus the number of components.
const uint FIELD_PROBE_FLOAT = 0u, FIELD_PROBE_INT = 8u, FIELD_PROBE_UINT = 16u;
