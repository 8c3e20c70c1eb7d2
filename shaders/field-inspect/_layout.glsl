// The memory of one inspected program, in words from its address. src/layout.rs has the host's side.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(std430, buffer_reference, buffer_reference_align = 4) buffer Words { uint word[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 quad[]; };

// What a pass runs under. Only arm.comp writes it, between passes.
struct Header {
    uint isRecording;
    uint seed;
    uint isFollowing;
    uint followed;      // an invocation, or in a pass over a pool a place
    uvec3 shape;        // of a dispatch, or a draw's vertices and instances
    uint isOverPool;
    uvec2 livingCount;  // addresses, in a pass over a pool
    uvec2 livingPlaces;
    uvec2 captures;     // the address of the first stage's captured values
    uvec2 fragmentCaptures;
    uvec2 targetSize;
    uvec2 clock;        // the address of a counter that orders the trails of all programs
    uint testTrips;     // always 2, which no compiler can know
};
layout(std430, buffer_reference, buffer_reference_align = 16) buffer HeaderBlock { Header header; };

// Atomics on one cache line run one after another, so what they touch comes in shards, each with a line of its own.
const uint LINE = 32u;
// Neighbouring lines share a part of the cache, so those of one record lie this far apart, with other records' between.
const uint STRIDE = 33u * LINE;

// All from here to the end of the records is zero when a step begins.
const uint TRAIL_LENGTHS = LINE; // one for each stage
const uint IS_CUT = TRAIL_LENGTHS + 2u;
const uint RECORDS = 2u * LINE;

// A record has the figures of one value. It starts with the lines of its extremes, as keys that compare as unsigned
// integers. The lowest are inverted, so that all are maxima. Each count takes two words.
const uint EXTREME_SHARDS = 8u;
const uint LOWEST = 0u, HIGHEST = 8u, NANS = 16u, INFS = 18u;

// Then come the lines that count its runs: the invocations whose values were all finite, the other invocations, and the
// runs after each invocation's first.
const uint COUNT_SHARDS = 8u;
const uint COUNT_LINES = EXTREME_SHARDS * STRIDE;
const uint CLEAN_VISITS = 0u, FLAWED_VISITS = 2u, REPEATS = 4u;

// Last, how many candidates for the sample have come to each level, clean and flawed. An invocation draws a level, and each is half as
// likely as the one below. The sample is taken from the top down, before any level that is full.
const uint LEVELS = 26u,  LEVEL_ROOM = 1344u, SAMPLES = 1024u;
const uint LEVEL_COUNTS = COUNT_LINES + (COUNT_SHARDS * STRIDE);

// A value keeps its candidates in one column for each word, and one more for their weights if it can repeat.
const uint COLUMN_WORDS = LEVELS * LEVEL_ROOM;
const uint GATHERED_WORDS = SAMPLES + LEVEL_ROOM;

const uint TRAIL_ROOM = 4096u;
