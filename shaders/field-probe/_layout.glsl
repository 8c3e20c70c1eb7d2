// The probe's memory, in words. src/layout.rs has the host's side.

// What a step runs under. Only arm.comp writes it, between steps.
layout(std430, buffer_reference) readonly buffer FieldProbeHeader {
    uint enabled, seed, firstOrdinal, lastOrdinal;
    uvec2 bank, candidates;
    uint cellRoom, enough;
};

// A bank holds one step's counters, and is all zeros when the step begins. Its first line has the winning
// kind, and how many strides of finite calls the shards have finished.
const uint FIELD_PROBE_PROGRESS = 1u, FIELD_PROBE_STRIDE = 256u;
const uint FIELD_PROBE_LINE = 32u, FIELD_PROBE_SHARDS = 32u;
const uint FIELD_PROBE_SHARD_LINES = FIELD_PROBE_LINE;
// In each shard's line. Counters take two words. Minima are stored inverted, so that all extremes are maxima.
const uint FIELD_PROBE_KIND = 0u, FIELD_PROBE_FLOOR = 1u;
const uint FIELD_PROBE_FINITE = 2u, FIELD_PROBE_ZERO = 4u, FIELD_PROBE_NAN = 6u, FIELD_PROBE_INF = 8u;
const uint FIELD_PROBE_OUTSIDE = 10u, FIELD_PROBE_MISMATCH = 12u;
const uint FIELD_PROBE_CULPRIT = 14u, FIELD_PROBE_MIN = 16u, FIELD_PROBE_MAX = 20u;

// Candidates for the sample are kept by level, and within a level in cells. Cell c's line has its count at each level.
const uint FIELD_PROBE_LEVELS = 28u, FIELD_PROBE_CELLS = 64u;
const uint FIELD_PROBE_CELL_LINES = FIELD_PROBE_SHARD_LINES + FIELD_PROBE_SHARDS * FIELD_PROBE_LINE;
const uint FIELD_PROBE_BANK_WORDS = FIELD_PROBE_CELL_LINES + FIELD_PROBE_CELLS * FIELD_PROBE_LINE;

// A kind is one of these plus the number of components.
const uint FIELD_PROBE_FLOAT = 0u, FIELD_PROBE_INT = 8u, FIELD_PROBE_UINT = 16u;
