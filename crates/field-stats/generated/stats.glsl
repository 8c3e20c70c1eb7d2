// Fieldstate statistics: NAMERecord and NAMERecordVec4 take values, and NAMERead, NAMEQuantile, NAMECdf,
// NAMESmoothedMean and NAMESmoothedQuantile give the previous step's results.
//
// To include this with your own tools, do so after the local size, and first define FIELD_STATS_NAME (such as
// fieldStats) and FIELD_STATS_CONSTANT_ID (it takes that specialization constant and the next). Define
// FIELD_STATS_READER to leave recording out. A copy of this text fits only the version of the crate that it came from.
// What the probe and the stats share: lanes that act together, ordered keys, and hashing.
#ifndef FIELD_LANES_GLSL
#define FIELD_LANES_GLSL
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(std430, buffer_reference, buffer_reference_align = 4) buffer FieldWords { uint word[]; };
// For words that other invocations change while we run.
layout(std430, buffer_reference, buffer_reference_align = 4) coherent volatile buffer FieldLiveWords { uint word[]; };

// Only compute shaders are sure to have subgroups; elsewhere each lane acts alone. That also keeps a helper
// invocation, whose writes are dropped, from ever acting for others.
// Use no subgroup arithmetic: with NVIDIA's driver 580, subgroupMax in a loop can give garbage.
//
// Without maximal reconvergence, lanes that parted at a branch need not meet again. So a leader is chosen by the same
// ballot that counts its peers, and whoever takes a value from a leader must cope with its absence.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define FIELD_FROM_ONE(v) subgroupBroadcastFirst(v)
#else
#define FIELD_FROM_ONE(v) (v)
#endif

#if defined(GL_COMPUTE_SHADER)
uint fieldIndex();
#define FIELD_ORDINAL() fieldIndex()
#define FIELD_IS_HELPER() false
#elif defined(GL_FRAGMENT_SHADER)
#define FIELD_ORDINAL() ((uint(gl_FragCoord.y) << 16) | uint(gl_FragCoord.x))
#define FIELD_IS_HELPER() gl_HelperInvocation
#else
#define FIELD_ORDINAL() uint(gl_VertexIndex)
#define FIELD_IS_HELPER() false
#endif

#define FIELD_PASTE_NOW(a, b) a##b
#define FIELD_PASTE(a, b) FIELD_PASTE_NOW(a, b)

// Keys compare as unsigned integers the way their floats do.
uint fieldKey(uint bits) { return bits ^ (uint(int(bits) >> 31) | 0x80000000u); }

uint fieldScramble(uint x) {
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return x ^ x >> 15;
}
#endif

#ifndef FIELD_STATS_GLSL
#define FIELD_STATS_GLSL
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
// One call: its lanes combine their values into a partial and add that up, and then the values are kept and drawn.
#extension GL_EXT_control_flow_attributes : require
// The structs that a call reads, loaded four words at a time. A GPU then needs fewer instructions, and lavapipe, whose
// time to compile grows with the square of a shader's loads, needs far less time. Loads that go unused cost nothing.
layout(std430, buffer_reference, buffer_reference_align = 16) readonly restrict buffer FieldStatsFixedQuads { uvec4 quad[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldStatsQuads { uvec4 quad[]; };

FieldStatsBank fieldStatsImplLoadBank(uvec2 header) {
    FieldStatsFixedQuads quads = FieldStatsFixedQuads(header);
    uvec4 a = quads.quad[0], b = quads.quad[1], c = quads.quad[2], d = quads.quad[3], e = quads.quad[4], f = quads.quad[5];
    return FieldStatsBank(a.xy, a.z, a.w, b.x, b.y, b.zw, c.xy, c.z, c.w, d.xy, d.z, d.w, e.xy, e.z, e.w, f.xy);
}

FieldStatsRung fieldStatsImplLoadRung(uvec2 header, uint level) {
    uvec4 rung = FieldStatsFixedQuads(header).quad[FIELD_STATS_BYTES_BEFORE_LADDER / 16u + level];
    return FieldStatsRung(rung.x, rung.y, rung.z, rung.w);
}

FieldStatsNotices fieldStatsImplLoadNotices(uvec2 streams, uint stream) {
    uvec4 notices = FieldStatsQuads(streams).quad[stream * (FIELD_STATS_STREAM_WORDS / 4u)];
    return FieldStatsNotices(notices.x, notices.y, notices.z, notices.w);
}
// The lanes that act together: a subgroup, or each 32 lanes of a wider one. Outside compute shaders a lane is alone.
#ifdef GL_COMPUTE_SHADER
// Which 32 of the subgroup this lane belongs to. Compilers fold the product away where they know the size. A `?:` would
// be a branch, and SwiftShader's time to compile a loop grows steeply with the branches in it.
uint fieldStatsImplPart() { return (gl_SubgroupInvocationID / FIELD_STATS_LANES) * uint(gl_SubgroupSize > FIELD_STATS_LANES); }

uint fieldStatsImplLane() { return gl_SubgroupInvocationID - fieldStatsImplPart() * FIELD_STATS_LANES; }

uint fieldStatsImplAllLanes() { return ~0u >> (FIELD_STATS_LANES - min(gl_SubgroupSize, FIELD_STATS_LANES)); }

uint fieldStatsImplLanesWhere(bool holds) { return subgroupBallot(holds)[fieldStatsImplPart()]; }

#define FIELD_STATS_FROM_LANE(value, lane) subgroupShuffle(value, fieldStatsImplPart() * FIELD_STATS_LANES + (lane))
#else
uint fieldStatsImplLane() { return 0u; }
uint fieldStatsImplLanesWhere(bool holds) { return uint(holds); }
#define FIELD_STATS_FROM_LANE(value, lane) (value)
#endif

// How many of these lanes come before this one.
uint fieldStatsImplRankIn(uint lanes) { return uint(bitCount(lanes & ((1u << fieldStatsImplLane()) - 1u))); }

// Without maximal reconvergence, lanes that parted at a branch need not meet again after it.
bool fieldStatsImplAreHere(uint lanes) { return (fieldStatsImplLanesWhere(true) & lanes) == lanes; }

uint fieldStatsImplLanesAgreeing(bool holds) {
    uint lanes = fieldStatsImplLanesWhere(holds);
    return holds ? lanes : ~lanes;
}

// The lanes that name the same channel, which is from 0 to 64. A call has no loop on its common paths, since lavapipe
// counts the trips against those of the user's loops.
uint fieldStatsImplPeers(uint channel) {
    return fieldStatsImplLanesWhere(true)
        & fieldStatsImplLanesAgreeing((channel & 1u) != 0u) & fieldStatsImplLanesAgreeing((channel & 2u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 4u) != 0u) & fieldStatsImplLanesAgreeing((channel & 8u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 16u) != 0u) & fieldStatsImplLanesAgreeing((channel & 32u) != 0u)
        & fieldStatsImplLanesAgreeing((channel & 64u) != 0u);
}
// Gives each call a hash of the step, the pass, the invocation and the call's number. Twin: src/twins/draw.rs.

// An invocation's calls take their hashes from a congruential sequence of odd numbers, which starts at a random place.
struct FieldStatsSequence {
    bool hasBegun;
    uint state;
    uint ordinal; // of the invocation
};

// What tells an invocation from the others of its pass. It is spread over all the bits, or else two seeds that differ
// little would only swap the sequences of neighbours.
uint fieldStatsImplIdentity(uint ordinal) {
#if defined(GL_COMPUTE_SHADER)
    const uint spreading = 0x2c1b3c6du;
    return ordinal * spreading;
#elif defined(GL_FRAGMENT_SHADER)
    return fieldScramble(fieldScramble(ordinal) + floatBitsToUint(gl_FragCoord.z));
#else
    return fieldScramble(fieldScramble(ordinal) + uint(gl_InstanceIndex));
#endif
}

uint fieldStatsImplNextHash(inout FieldStatsSequence sequence, uint seed, uint bits) {
    const uint multiplier = 0x93d765ddu, mixing = 0x735a2d97u;
    [[dont_flatten]] if (!sequence.hasBegun) {
        sequence.ordinal = FIELD_ORDINAL();
        sequence.state = fieldScramble(fieldStatsImplIdentity(sequence.ordinal) ^ seed) | 1u;
    }
    sequence.hasBegun = true;
    sequence.state *= multiplier;
#ifdef GL_FRAGMENT_SHADER
    // Nothing but their depths and values tells the fragments of one pixel apart.
    return fieldScramble(sequence.state + bits);
#else
    return (sequence.state ^ (sequence.state >> 16)) * mixing;
#endif
}
// What one finite value adds to a partial's sums. Twin: src/twins/partial.rs.
//
// The terms are integers, so partials add up to the same bits in any order, and the reduce pass can centre them before
// anything is rounded.

float fieldStatsImplPowerOfTwo(int power) { return intBitsToFloat((power + 127) << FIELD_STATS_MANTISSA_BITS); }

// Below this scale values are tiny: they may be denormals, which arithmetic can flush, or need a factor beyond any float.
const uint FIELD_STATS_FIRST_ORDINARY_SCALE = 32u;

// The nearest whole number of units, at a scale that is not tiny. A value over half of the partial's largest is exact,
// and only there could a variance cancel.
int fieldStatsImplOrdinaryUnits(uint bits, uint scale) {
    precise float units = uintBitsToFloat(bits) * fieldStatsImplPowerOfTwo(FIELD_STATS_UNIT_BIAS - 2 * int(scale));
    return int(roundEven(units));
}

// The same at any scale. Tiny values are first raised by other means than arithmetic.
int fieldStatsImplUnits(uint bits, uint scale) {
    const uint octavesRaised = 2u * FIELD_STATS_FIRST_ORDINARY_SCALE;
    const int denormalPower = -149;
    if (scale < FIELD_STATS_FIRST_ORDINARY_SCALE) {
        uint size = bits & FIELD_STATS_SIZE_BITS;
        bool isDenormal = (size >> FIELD_STATS_MANTISSA_BITS) == 0u;
        float denormal = float(size) * fieldStatsImplPowerOfTwo(denormalPower + int(octavesRaised));
        uint raised = isDenormal ? floatBitsToUint(denormal) : size + (octavesRaised << FIELD_STATS_MANTISSA_BITS);
        bits = raised | (bits - size);
        scale += FIELD_STATS_FIRST_ORDINARY_SCALE;
    }
    return fieldStatsImplOrdinaryUnits(bits, scale);
}

// In the order of a row's columns: the units, and their square cut in two.
ivec3 fieldStatsImplTerms(int units) {
    const int termMask = (1 << FIELD_STATS_TERM_BITS) - 1;
    int high, low;
    imulExtended(units, units, high, low);
    int squareHigh = (high << (32u - FIELD_STATS_TERM_BITS)) | int(uint(low) >> FIELD_STATS_TERM_BITS);
    return ivec3(units, low & termMask, squareHigh);
}
// Combines the values that any peers give one channel in one call into a partial. Twin: src/twins/partial.rs.
// It takes shuffles alone: NVIDIA's driver 580 can miscompile subgroup arithmetic in a loop.

struct FieldStatsPartial {
    uint finiteLanes, invalidLanes, zeroLanes;
    uvec2 extremes; // the inverse of the least key, and the greatest key
    uint scale;
    ivec3 sums;     // of the terms
};

#ifdef GL_COMPUTE_SHADER
// Peers join blocks of 1, 2, 4… lanes in pairs. All the peers in a block hold the block's result, so any one in the
// neighbouring block will do as a partner. Where there is none, this gives the lane itself.
uint fieldStatsImplPartner(uint peers, uint blockLanes) {
    uint neighbours = ((1u << blockLanes) - 1u) << ((fieldStatsImplLane() ^ blockLanes) & ~(blockLanes - 1u));
    return (peers & neighbours) != 0u ? uint(findMSB(peers & neighbours)) : fieldStatsImplLane();
}

uvec2 fieldStatsImplJoin(uvec2 extremes, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return extremes;
    return max(extremes, FIELD_STATS_FROM_LANE(extremes, fieldStatsImplPartner(peers, blockLanes)));
}

ivec3 fieldStatsImplJoin(ivec3 sums, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return sums;
    uint partner = fieldStatsImplPartner(peers, blockLanes);
    return sums + FIELD_STATS_FROM_LANE(sums, partner) * int(partner != fieldStatsImplLane());
}

#define FIELD_STATS_JOIN_ALL(figure, peers) \
    figure = fieldStatsImplJoin(figure, peers, 1u); \
    figure = fieldStatsImplJoin(figure, peers, 2u); \
    figure = fieldStatsImplJoin(figure, peers, 4u); \
    figure = fieldStatsImplJoin(figure, peers, 8u); \
    figure = fieldStatsImplJoin(figure, peers, 16u)
#else
#define FIELD_STATS_JOIN_ALL(figure, peers)
#endif

// `bits` are zero where the value is not finite. All peers take the same way through this, so none can part.
FieldStatsPartial fieldStatsImplCombine(uint peers, uint bits, bool isFinite) {
    FieldStatsPartial partial;
    partial.finiteLanes = peers & fieldStatsImplLanesWhere(isFinite);
    partial.invalidLanes = peers & ~partial.finiteLanes;
    partial.zeroLanes = partial.finiteLanes & fieldStatsImplLanesWhere(bits == 0u);
    uint key = fieldKey(bits);
    partial.extremes = isFinite ? uvec2(~key, key) : uvec2(0u);
    FIELD_STATS_JOIN_ALL(partial.extremes, peers);
    partial.scale = fieldStatsImplScale(partial.extremes);
    partial.sums = fieldStatsImplTerms(fieldStatsImplUnits(bits, partial.scale));
    FIELD_STATS_JOIN_ALL(partial.sums, peers);
    return partial;
}
// Adds a partial to its stream. No lane needs another here, so counts, extremes and moments are right on any driver.
// Twin: src/twins/partial.rs.

// An addition to a 64-bit counter, of which the low word is done. Its carry can wait, so that several atomics overlap.
struct FieldStatsAddition {
    uint counter;
    int amount;
    uint before;
};

FieldStatsAddition fieldStatsImplAddAlways(FieldStatsStreams streams, uint stream, uint row, uint column, int amount) {
    uint counter = row * FIELD_STATS_ROW + column;
    return FieldStatsAddition(counter, amount, atomicAdd(streams.stream[stream].counters[counter].low, uint(amount)));
}

FieldStatsAddition fieldStatsImplAdd(FieldStatsStreams streams, uint stream, uint row, uint column, int amount) {
    FieldStatsAddition addition = FieldStatsAddition(row * FIELD_STATS_ROW + column, amount, 0u);
    if (amount != 0) addition.before = fieldStatsImplAddAlways(streams, stream, row, column, amount).before;
    return addition;
}

void fieldStatsImplCarry(FieldStatsStreams streams, uint stream, FieldStatsAddition addition) {
    // A negative amount borrows if the word rose, which inverting both sides turns into the same test.
    uint sign = uint(addition.amount >> 31), after = addition.before + uint(addition.amount);
    if ((after ^ sign) < (addition.before ^ sign)) atomicAdd(streams.stream[stream].counters[addition.counter].high, sign | 1u);
}

void fieldStatsImplWiden(FieldStatsStreams streams, uint stream, uvec2 extremes, FieldStatsNotices seen) {
    if (extremes.x > seen.inverseLeast) atomicMax(streams.stream[stream].notices.inverseLeast, extremes.x);
    if (extremes.y > seen.greatest) atomicMax(streams.stream[stream].notices.greatest, extremes.y);
}

// What the first of too few peers has to add after the finite count.
void fieldStatsImplAddTheRest(FieldStatsStreams streams, uint stream, FieldStatsPartial partial) {
    const uint counts = FIELD_STATS_COUNTS_ROW;
    FieldStatsAddition units = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_UNITS, partial.sums.x);
    FieldStatsAddition squaresLow = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_SQUARES_LOW, partial.sums.y);
    FieldStatsAddition squaresHigh = fieldStatsImplAdd(streams, stream, partial.scale, FIELD_STATS_SQUARES_HIGH, partial.sums.z);
    FieldStatsAddition invalid = fieldStatsImplAdd(streams, stream, counts, FIELD_STATS_INVALID, bitCount(partial.invalidLanes));
    FieldStatsAddition zeros = fieldStatsImplAdd(streams, stream, counts, FIELD_STATS_ZEROS, bitCount(partial.zeroLanes));
    fieldStatsImplCarry(streams, stream, units);
    fieldStatsImplCarry(streams, stream, squaresLow);
    fieldStatsImplCarry(streams, stream, squaresHigh);
    fieldStatsImplCarry(streams, stream, invalid);
    fieldStatsImplCarry(streams, stream, zeros);
}

// A compiler may put a vector in memory to index it.
int fieldStatsImplPick(ivec4 row, uint column) {
    ivec2 pair = column < 2u ? row.xy : row.zw;
    return column % 2u == 0u ? pair.x : pair.y;
}

// A team of peers adds all the counters with one instruction: the first takes the finite count, the next three the sums,
// and two more the other counts. What the finite count stood at before is the partial's place in the stream.
// The caller must carry the addition.
FieldStatsAddition fieldStatsImplTally(FieldStatsStreams streams, uint stream, FieldStatsPartial partial, FieldStatsNotices seen) {
    const uint sums = 3u, team = sums + 3u;
    uint peers = partial.finiteLanes | partial.invalidLanes, rank = fieldStatsImplRankIn(peers);
    bool hasTeam = uint(bitCount(peers)) >= team, addsSum = rank != 0u && rank <= sums;
    uint row = addsSum ? partial.scale : FIELD_STATS_COUNTS_ROW, column = rank > sums ? rank - sums : rank;
    int count = bitCount(fieldStatsImplPick(ivec4(partial.finiteLanes, partial.invalidLanes, partial.zeroLanes, 0u), column));
    int sum = fieldStatsImplPick(ivec4(0, partial.sums), column), amount = addsSum ? sum : count;
    FieldStatsAddition own = fieldStatsImplAdd(streams, stream, row, column, rank < (hasTeam ? team : 1u) ? amount : 0);
    if (rank == 0u) {
        fieldStatsImplWiden(streams, stream, partial.extremes, seen);
        if (!hasTeam) fieldStatsImplAddTheRest(streams, stream, partial);
    }
    return own;
}

void fieldStatsImplBlame(FieldStatsStreams streams, uint stream, uint ordinal) {
    if (~ordinal > streams.stream[stream].inverseCulprit) atomicMax(streams.stream[stream].inverseCulprit, ~ordinal);
}
// Keeps a partial's values side by side in its stream's pages, for as long as the step may have no more than `keep`.
//
// One channel may need all of `keep`, and yet every channel is sure of its equal share. So a page beyond a channel's
// share is only borrowed. Once the step is past `keep`, that channel will be a draw anyway, and others take its pages.

const uint FIELD_STATS_FREE = 0u, FIELD_STATS_RELEASED = 0xffffffffu;
// At least one shared page in 17 is there for the taking, so this many tries fail less than once in 10^13 claims.
const uint FIELD_STATS_MOST_TRIES = 512u;

uint fieldStatsImplStreamCount(FieldStatsBank bank) { return bank.channels * bank.shards; }
uint fieldStatsImplFirstSharedPage(FieldStatsBank bank) { return bank.homePages * fieldStatsImplStreamCount(bank); }

// Nothing here divides. A claim is rare, but its registers are set aside in every shader that records, and a division
// takes so many that an H100 would run a quarter fewer subgroups at a time.
uint fieldStatsImplRandomPage(uint sharedPages, uint tag, uint tries) {
    return fieldStatsImplShareOf(fieldScramble(tag * FIELD_STATS_MOST_TRIES + tries), sharedPages);
}

// Marks a shared page with the tag, and returns it. All who race with one tag try the same pages in the same order, so
// they end on the same page, and nobody waits.
uint fieldStatsImplTakePage(FieldStatsBank bank, uint tag, bool isPastKeep) {
    FieldStatsPageStates states = FieldStatsPageStates(bank.pageStates);
    // Streams that grow alike all get their first choice.
    uint page = tag - fieldStatsImplFirstSharedPage(bank);
    if (page >= bank.sharedPages) page = fieldStatsImplRandomPage(bank.sharedPages, tag, 0u);
    [[dont_unroll]] for (uint tries = 1u; tries <= FIELD_STATS_MOST_TRIES; tries++) {
        uint owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_FREE, tag);
        if (isPastKeep && owner == FIELD_STATS_RELEASED) {
            owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_RELEASED, tag);
            if (owner == FIELD_STATS_RELEASED) owner = tag;
        }
        if (owner == FIELD_STATS_FREE || owner == tag) return page;
        page = fieldStatsImplRandomPage(bank.sharedPages, tag, tries);
    }
    return FIELD_STATS_NO_PAGE;
}

// Fills an entry of the page table, whose index is its page's tag, and returns the entry.
uint fieldStatsImplClaim(FieldStatsBank bank, uint stream, uint tableIndex) {
    FieldStatsTallies tallies = FieldStatsTallies(bank.tallies);
    // Each page that a stream claims follows a full one, so these counts of pages prove as many values.
    uint keepPages = bank.keep >> bank.pageBits;
    bool isPastKeep = tallies.claimedPages > keepPages;
    uint channel = fieldStatsImplDividedByShards(bank, stream);
    bool borrows = tallies.channel[channel].claimedPages * bank.channels > keepPages;
    if (isPastKeep && borrows) return FIELD_STATS_NO_PAGE;

    uint page = fieldStatsImplTakePage(bank, tableIndex, isPastKeep), entry = page;
    if (page != FIELD_STATS_NO_PAGE) entry = 2u * (fieldStatsImplFirstSharedPage(bank) + page) + (borrows ? FIELD_STATS_BORROWED : 0u);
    // Racers can differ on whether the step is past `keep`, so the table has the last word.
    uint earlier = atomicCompSwap(FieldWords(bank.pageTable).word[tableIndex], FIELD_STATS_UNCLAIMED, entry);
    if (earlier != FIELD_STATS_UNCLAIMED) return earlier;
    atomicAdd(tallies.claimedPages, 1u);
    atomicAdd(tallies.channel[channel].claimedPages, 1u);
    return entry;
}

// The page table's entry for a stream's n-th page.
uint fieldStatsImplFindPage(FieldStatsBank bank, uint stream, uint n) {
    uint tableIndex = n * fieldStatsImplStreamCount(bank) + stream;
    if (n < bank.homePages) return 2u * tableIndex;
    if (n >= bank.streamPages) return FIELD_STATS_NO_PAGE;
    uint entry = FieldLiveWords(bank.pageTable).word[tableIndex];
    return entry != FIELD_STATS_UNCLAIMED ? entry : fieldStatsImplClaim(bank, stream, tableIndex);
}

// A borrowed page can be taken only when it is full, so that no late write can land among its new owner's values.
void fieldStatsImplNoteWritten(FieldStatsBank bank, uint page, uint values) {
    FieldStatsPageStates states = FieldStatsPageStates(bank.pageStates);
    uint sharedPage = page - fieldStatsImplFirstSharedPage(bank);
    if (atomicAdd(states.page[sharedPage].written, values) + values == (1u << bank.pageBits)) {
        atomicExchange(states.page[sharedPage].owner, FIELD_STATS_RELEASED);
    }
}

// All peers call this, and the first has the partial's place. It returns whether this lane's value, if any, was kept.
bool fieldStatsImplKeep(FieldStatsBank bank, uint stream, uint peers, uint finiteLanes, uint firstPlace, uint key) {
    uint lane = fieldStatsImplLane(), pageValues = 1u << bank.pageBits;
    bool isFinite = ((finiteLanes >> lane) & 1u) != 0u, hasPlace = fieldStatsImplAreHere(peers);
    firstPlace = FIELD_STATS_FROM_LANE(firstPlace, uint(findLSB(peers)));
    uint place = firstPlace + fieldStatsImplRankIn(finiteLanes), within = place & (pageValues - 1u);

    // A partial can run over into a second page. Its first value's lane finds the one page, and its last's the other.
    bool runsOver = (place >> bank.pageBits) != (firstPlace >> bank.pageBits);
    uint leader = isFinite ? uint(runsOver ? findMSB(finiteLanes) : findLSB(finiteLanes)) : lane;
    bool leads = isFinite && hasPlace && leader == lane;
    uint entry = FIELD_STATS_NO_PAGE;
    if (leads) entry = fieldStatsImplFindPage(bank, stream, place >> bank.pageBits);
    bool hasMet = fieldStatsImplAreHere(peers);
    entry = FIELD_STATS_FROM_LANE(entry, leader);

    bool isKept = isFinite && hasPlace && hasMet && entry != FIELD_STATS_NO_PAGE;
    bool isBorrowed = isKept && (entry & FIELD_STATS_BORROWED) != 0u;
    uint at = ((entry / 2u) << bank.pageBits) + within, replaced = 0u;
    if (isKept && !isBorrowed) FieldWords(bank.pages).word[at] = key;
    // An atomic has landed once it has answered, and no word here is ever all ones. A fence would say the same, but
    // lavapipe takes a fence for a barrier, and then ends a whole workgroup when one of its subgroups ends.
    if (isBorrowed) replaced = atomicExchange(FieldWords(bank.pages).word[at], key);
    bool haveAllWritten = (fieldStatsImplLanesWhere(replaced != ~0u) & peers) == peers;
    if (leads && isBorrowed && haveAllWritten) {
        fieldStatsImplNoteWritten(bank, entry / 2u, runsOver ? within + 1u : min(uint(bitCount(finiteLanes)), pageValues - within));
    }
    return isKept || !isFinite;
}
// The uniform draw, which stands in for a channel's values when they cannot all be kept. Twin: src/twins/draw.rs.
//
// A call's hash alone decides its level and its cell. The reduce pass takes whole cells, from the rarest level down to
// the first that overflowed. So the draw needs no guess at the count, and never depends on which call came first.

// A hash has a level or a higher one if it is below the rate halved so many times. Once even the rarest level has
// overflowed, nothing that is drawn counts, so it does not matter that the floor then wraps around.
bool fieldStatsImplIsDrawn(uint hash, uint rate, uint drawFloor) { return hash < (rate >> (drawFloor % FIELD_STATS_LEVELS)); }

// `hash` is below the draw's rate.
void fieldStatsImplDraw(uvec2 header, uint stream, uint hash, uint key) {
    FieldStatsBank bank = fieldStatsImplLoadBank(header);
    uint level = uint(findMSB(bank.drawRate) - findMSB(hash | 1u)), channel = fieldStatsImplDividedByShards(bank, stream);
    if (hash >= (bank.drawRate >> level)) level--;
    FieldStatsRung rung = fieldStatsImplLoadRung(header, level);
    // The hashes of a level all begin alike, so the cell comes from a product that every bit has a part in.
    const uint goldenRatio = 0x9e3779b9u;
    uint cell = fieldStatsImplShareOf(hash * goldenRatio, rung.cells);
    uint counter = fieldStatsImplCellCounter(bank.channels, channel, rung.firstCell + cell);
    uint place = atomicAdd(FieldStatsTallies(bank.tallies).cellCounts[counter], 1u);
    if (place < rung.cellRoom) {
        FieldWords(bank.draws).word[channel * bank.drawWords + rung.first + cell * rung.cellRoom + place] = key;
    } else {
        atomicMax(FieldStatsStreams(bank.streams).stream[stream].notices.drawFloor, level + 1u);
    }
}
// One lane's call, and what is left of it once its partial has been added up: its value is drawn and kept.

struct FieldStatsCall {
    uvec2 header;
    FieldStatsBank bank;
    uint channel;
    // A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
    uint bits, size;
    uint hash;
    uint ordinal; // of the invocation
};

// With a negative zero made positive.
uint fieldStatsImplPlainBits(FieldStatsCall call) { return call.size != 0u ? call.bits : 0u; }

// The shard follows a hash, which spreads even one subgroup's long loop evenly over the shards.
uint fieldStatsImplStreamOf(FieldStatsCall call, uint hash) {
    return min(call.channel, call.bank.channels) * call.bank.shards + (hash & (call.bank.shards - 1u));
}

struct FieldStatsTallied {
    uint stream;
    FieldStatsNotices seen; // before the partial was added
    uint peers, finiteLanes;
    FieldStatsAddition addition; // this lane's, which has yet to be carried
};

bool fieldStatsImplIsValid(FieldStatsCall call) {
    bool isFinite = call.size < FIELD_STATS_INFINITY, isInRange = call.channel < call.bank.channels;
    return isFinite && isInRange;
}

void fieldStatsImplFinish(FieldStatsCall call, FieldStatsTallied tallied) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint key = fieldKey(fieldStatsImplPlainBits(call));
    if (!fieldStatsImplIsValid(call)) {
        fieldStatsImplBlame(streams, tallied.stream, call.ordinal);
    } else if (fieldStatsImplIsDrawn(call.hash, call.bank.drawRate, tallied.seen.drawFloor)) {
        fieldStatsImplDraw(call.header, tallied.stream, call.hash, key);
    }
    fieldStatsImplCarry(streams, tallied.stream, tallied.addition);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (tallied.seen.hasGaps != 0u) return;
    // Loaded again, so that what only this needs is neither fetched nor held in registers before.
    FieldStatsBank bank = fieldStatsImplLoadBank(call.header);
    bool isKept = fieldStatsImplKeep(bank, tallied.stream, tallied.peers, tallied.finiteLanes, tallied.addition.before, key);
    if (!isKept) atomicMax(streams.stream[tallied.stream].notices.hasGaps, 1u);
}
// The common call, in which a whole subgroup gives ordinary values to one channel. It adds up what _partial.glsl and
// _tally.glsl would, in far fewer instructions. Twin: src/twins/partial.rs.
// Conditions are named before they are joined, since glslang can make a branch of an `&&` with more than a name after it.
#ifdef GL_COMPUTE_SHADER

// A narrower subgroup is most likely on a CPU, which would only run every way of recording.
bool fieldStatsImplIsWide() { return gl_SubgroupSize >= 16u; }

// The size of the least float of the first ordinary scale.
const uint FIELD_STATS_LEAST_ORDINARY = (2u * FIELD_STATS_FIRST_ORDINARY_SCALE - 1u) << FIELD_STATS_MANTISSA_BITS;

// Whether the subgroup is wide, and all its lanes are here and agree.
bool fieldStatsImplHoldsForAll(bool holds) {
    bool isWide = fieldStatsImplIsWide(), isUnanimous = fieldStatsImplLanesWhere(holds) == fieldStatsImplAllLanes();
    return isWide && isUnanimous;
}

uint fieldStatsImplWholeMax(uint own) {
    own = max(own, subgroupShuffleXor(own, 1u));
    own = max(own, subgroupShuffleXor(own, 2u));
    own = max(own, subgroupShuffleXor(own, 4u));
    own = max(own, subgroupShuffleXor(own, 8u));
    if (gl_SubgroupSize > 16u) own = max(own, subgroupShuffleXor(own, 16u));
    return own;
}

// Lane n gets the sum for column n % 4. Neighbours swap their units before they square them, and then the lanes divide
// the sums between them, which saves most shuffles.
int fieldStatsImplWholeSum(int units) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u, takesSquares = (fieldStatsImplLane() & 2u) != 0u;
    ivec3 terms = fieldStatsImplTerms(units) + fieldStatsImplTerms(subgroupShuffleXor(units, 1u));
    int squares = isOdd ? terms.z : terms.y;
    int sum = (takesSquares ? squares : terms.x) + subgroupShuffleXor(takesSquares ? terms.x : squares, 2u);
    sum += subgroupShuffleXor(sum, 4u);
    sum += subgroupShuffleXor(sum, 8u);
    if (gl_SubgroupSize > 16u) sum += subgroupShuffleXor(sum, 16u);
    return sum;
}

// One lane's share of the partial.
struct FieldStatsWhole {
    uint stream;
    FieldStatsNotices seen;
    bool hasFirstLanesChannel;
    // Each of the first four lanes adds this amount to its own column of this row.
    uint row;
    int amount;
};

// This is worked out before the call is known to be whole, while the notices load. If it is not, the result is not used.
FieldStatsWhole fieldStatsImplCombineWhole(FieldStatsCall call) {
    FieldStatsWhole whole;
    whole.stream = fieldStatsImplStreamOf(call, FIELD_STATS_FROM_LANE(call.hash, 0u));
    whole.seen = fieldStatsImplLoadNotices(call.bank.streams, whole.stream);
    // The scale is that of fieldStatsImplScale, but zeros alone get 0. Its factor wraps around to some finite number, so
    // their sums are still zero.
    uint largest = fieldStatsImplWholeMax(call.size);
    uint scale = (largest + (1u << FIELD_STATS_MANTISSA_BITS)) >> (FIELD_STATS_MANTISSA_BITS + 1u);
    int sum = fieldStatsImplWholeSum(fieldStatsImplOrdinaryUnits(call.bits, scale));
    bool addsCount = fieldStatsImplLane() == FIELD_STATS_FINITE;
    whole.row = addsCount ? FIELD_STATS_COUNTS_ROW : scale;
    whole.amount = addsCount ? bitCount(fieldStatsImplAllLanes()) : sum;
    whole.hasFirstLanesChannel = FIELD_STATS_FROM_LANE(call.channel, 0u) == call.channel;
    return whole;
}

bool fieldStatsImplIsWithin(uint key, FieldStatsNotices seen) {
    bool isAboveLeast = ~key <= seen.inverseLeast, isBelowGreatest = key <= seen.greatest;
    return isAboveLeast && isBelowGreatest;
}

// Past `keep` most calls are quiet: they are whole, and have no zero, no new extreme and nothing to keep.
// Only a finite value for a channel in range can lie within a stream's extremes.
bool fieldStatsImplIsQuiet(FieldStatsCall call, FieldStatsWhole whole) {
    bool isOrdinary = call.size >= FIELD_STATS_LEAST_ORDINARY;
    bool isWithin = fieldStatsImplIsWithin(fieldKey(call.bits), whole.seen), hasGaps = whole.seen.hasGaps != 0u;
    bool isAlike = whole.hasFirstLanesChannel;
    return fieldStatsImplHoldsForAll(isAlike && isOrdinary && isWithin && hasGaps);
}

void fieldStatsImplRecordQuiet(FieldStatsCall call, FieldStatsWhole whole) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint lane = fieldStatsImplLane();
    bool isDrawn = fieldStatsImplIsDrawn(call.hash, call.bank.drawRate, whole.seen.drawFloor);
    if (isDrawn) fieldStatsImplDraw(call.header, whole.stream, call.hash, fieldKey(call.bits));
    if (lane < FIELD_STATS_ROW) {
        fieldStatsImplCarry(streams, whole.stream, fieldStatsImplAddAlways(streams, whole.stream, whole.row, lane, whole.amount));
    }
}

bool fieldStatsImplIsWhole(FieldStatsCall call, FieldStatsWhole whole) {
    bool isValid = fieldStatsImplIsValid(call), isOrdinary = call.size >= FIELD_STATS_LEAST_ORDINARY, isZero = call.size == 0u;
    bool isAlike = whole.hasFirstLanesChannel;
    return fieldStatsImplHoldsForAll(isAlike && isValid && (isOrdinary || isZero));
}

FieldStatsTallied fieldStatsImplTallyWhole(FieldStatsCall call, FieldStatsWhole whole) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint lane = fieldStatsImplLane(), peers = fieldStatsImplAllLanes(), key = fieldKey(fieldStatsImplPlainBits(call));
    int zeros = bitCount(fieldStatsImplLanesWhere(call.size == 0u));
    if (!fieldStatsImplHoldsForAll(fieldStatsImplIsWithin(key, whole.seen))) {
        uvec2 extremes = uvec2(fieldStatsImplWholeMax(~key), fieldStatsImplWholeMax(key));
        if (lane == 0u) fieldStatsImplWiden(streams, whole.stream, extremes, whole.seen);
    }
    // The lane after the first four adds the zeros.
    bool isPastRow = lane >= FIELD_STATS_ROW;
    uint row = isPastRow ? FIELD_STATS_COUNTS_ROW : whole.row, column = isPastRow ? FIELD_STATS_ZEROS : lane;
    int amount = isPastRow ? (lane == FIELD_STATS_ROW ? zeros : 0) : whole.amount;
    FieldStatsAddition addition = fieldStatsImplAdd(streams, whole.stream, row, column, amount);
    return FieldStatsTallied(whole.stream, whole.seen, peers, peers, addition);
}
#endif

// For any lanes, channels and values.
FieldStatsTallied fieldStatsImplTallyAny(FieldStatsCall call) {
    FieldStatsBank bank = call.bank;
    FieldStatsStreams streams = FieldStatsStreams(bank.streams);
    bool isFinite = fieldStatsImplIsValid(call);
    uint stream = fieldStatsImplStreamOf(call, FIELD_FROM_ONE(call.hash));
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    stream ^= atomicAdd(streams.stream[stream].turn, 1u) & (bank.shards - 1u);
#endif
    uint peers = fieldStatsImplPeers(min(call.channel, bank.channels));
    FieldStatsPartial partial = fieldStatsImplCombine(peers, isFinite ? fieldStatsImplPlainBits(call) : 0u, isFinite);
    FieldStatsNotices seen = fieldStatsImplLoadNotices(bank.streams, stream);
    FieldStatsAddition addition = fieldStatsImplTally(streams, stream, partial, seen);
    return FieldStatsTallied(stream, seen, peers, partial.finiteLanes, addition);
}

#ifdef GL_COMPUTE_SHADER
// Without the early returns here and in fieldStatsImplFinish, NVIDIA's compiler checks for divergence at every shuffle.
FieldStatsTallied fieldStatsImplTallyEither(FieldStatsCall call, FieldStatsWhole whole) {
    if (fieldStatsImplIsWhole(call, whole)) return fieldStatsImplTallyWhole(call, whole);
    return fieldStatsImplTallyAny(call);
}
#endif

void fieldStatsImplRecordIn(uvec2 header, FieldStatsBank bank, inout FieldStatsSequence sequence, uint channel, float value) {
    uint bits = floatBitsToUint(value), hash = fieldStatsImplNextHash(sequence, bank.seed, bits);
    FieldStatsCall call = FieldStatsCall(header, bank, channel, bits, bits & FIELD_STATS_SIZE_BITS, hash, sequence.ordinal);
#ifdef GL_COMPUTE_SHADER
    FieldStatsWhole whole = fieldStatsImplCombineWhole(call);
    if (fieldStatsImplIsQuiet(call, whole)) {
        fieldStatsImplRecordQuiet(call, whole);
    } else {
        fieldStatsImplFinish(call, fieldStatsImplTallyEither(call, whole));
    }
#else
    fieldStatsImplFinish(call, fieldStatsImplTallyAny(call));
#endif
}

void fieldStatsImplRecord(uvec2 address, inout FieldStatsSequence sequence, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    fieldStatsImplRecordIn(address, fieldStatsImplLoadBank(address), sequence, channel, value);
}

void fieldStatsImplRecord4(uvec2 address, inout FieldStatsSequence sequence, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsBank bank = fieldStatsImplLoadBank(address);
    first = min(first, bank.channels);
#ifdef GL_COMPUTE_SHADER
    // A GPU is quicker with one copy of the call than with four. It is not told that there are four trips, lest it unroll them.
    if (fieldStatsImplIsWide()) {
        uint trips = min(4u * bank.channels, 4u);
        for (uint trip = 0u; trip < trips; trip++) {
            fieldStatsImplRecordIn(address, bank, sequence, first + trip, values.x);
            values = values.yzwx;
        }
        return;
    }
#endif
    // Lavapipe would count a loop's trips against those of the user's loops.
    fieldStatsImplRecordIn(address, bank, sequence, first, values.x);
    fieldStatsImplRecordIn(address, bank, sequence, first + 1u, values.y);
    fieldStatsImplRecordIn(address, bank, sequence, first + 2u, values.z);
    fieldStatsImplRecordIn(address, bank, sequence, first + 3u, values.w);
}
// What a shader can ask about the last step.
// Reads a channel's sketch. src/digest.rs gives the same answers.
//
// The sketch has an entry for each target rank, and everything between two known points is a straight line.

struct FieldStatsSketch {
    FieldStatsResult result;
    uint targets, kept;
    float least, greatest;
};

// A stretch of the sorted values.
struct FieldStatsLine {
    float first, last;
    uint firstIndex, lastIndex;
};

// It never leaves a..b, and cannot overflow. Equal ends pass untouched, even denormals that arithmetic might flush.
float fieldStatsImplBetween(float a, float b, float share) {
    if (share >= 1.0 || floatBitsToUint(a) == floatBitsToUint(b)) return b;
    precise float halfway = (0.5 * b - 0.5 * a) * share, between = a + halfway + halfway;
    return share > 0.0 ? clamp(between, min(a, b), max(a, b)) : a;
}

// The line within an entry, or else the one that leads up to it.
FieldStatsLine fieldStatsImplLineAt(FieldStatsSketch sketch, uint index, FieldStatsEntry entry, bool isWithin) {
    float lowest = uintBitsToFloat(entry.lowest);
    if (isWithin) return FieldStatsLine(lowest, uintBitsToFloat(entry.highest), entry.below, entry.upTo - 1u);
    if (index == 0u) return FieldStatsLine(sketch.least, lowest, 0u, entry.below);
    FieldStatsEntry before = sketch.result.entries[index - 1u];
    return FieldStatsLine(uintBitsToFloat(before.highest), lowest, before.upTo - 1u, entry.below);
}

float fieldStatsImplQuantile(FieldStatsSketch sketch, float q) {
    if (!(q > 0.0)) return sketch.least;
    if (q >= 1.0 || sketch.kept == 0u) return fieldStatsImplBetween(sketch.least, sketch.greatest, q);
    float place = q * float(sketch.kept - 1u);
    // The first entry that ends at or after the place.
    uint index = 0u;
    for (uint stride = 1u << findMSB(sketch.targets); stride != 0u; stride /= 2u) {
        uint next = min(index + stride, sketch.targets - 1u);
        if (float(sketch.result.entries[next - 1u].upTo - 1u) < place) index = next;
    }
    FieldStatsEntry entry = sketch.result.entries[index];
    FieldStatsLine line = fieldStatsImplLineAt(sketch, index, entry, place >= float(entry.below));
    float share = (place - float(line.firstIndex)) / max(float(line.lastIndex - line.firstIndex), 1.0);
    return fieldStatsImplBetween(line.first, line.last, share);
}

// Floats in the order of their values, compared without arithmetic. The two zeros are one.
uint fieldStatsImplOrder(float value) {
    uint bits = floatBitsToUint(value);
    return fieldKey((bits << 1) == 0u ? 0u : bits);
}

// How far along a line a value lies, which is on it.
float fieldStatsImplShareOf(FieldStatsLine line, float value) {
    uvec3 keys = uvec3(fieldStatsImplOrder(line.first), fieldStatsImplOrder(value), fieldStatsImplOrder(line.last));
    // Scaled down, because a GPU may divide by more than 2^126 wrongly.
    precise float length = 0.125 * line.last - 0.125 * line.first, along = 0.125 * value - 0.125 * line.first;
    if (length > 0.0) return max(along, 0.0) / length;
    // Denormals may have been flushed, but their keys are as evenly spaced as they are.
    return float(keys.y - keys.x) / max(float(keys.z - keys.x), 1.0);
}

float fieldStatsImplCdf(FieldStatsSketch sketch, float value) {
    uint key = fieldStatsImplOrder(value);
    if (isnan(value) || key < fieldStatsImplOrder(sketch.least)) return 0.0;
    if (key >= fieldStatsImplOrder(sketch.greatest)) return 1.0;
    if (sketch.kept == 0u) return fieldStatsImplShareOf(FieldStatsLine(sketch.least, sketch.greatest, 0u, 1u), value);
    // The first entry that ends above the value. In a draw there may be none.
    uint index = 0u;
    for (uint stride = 1u << findMSB(sketch.targets); stride != 0u; stride /= 2u) {
        uint next = min(index + stride, sketch.targets - 1u);
        if (fieldKey(sketch.result.entries[next - 1u].highest) <= key) index = next;
    }
    FieldStatsEntry entry = sketch.result.entries[index];
    if (fieldKey(entry.highest) <= key) return 1.0;
    FieldStatsLine line = fieldStatsImplLineAt(sketch, index, entry, key >= fieldKey(entry.lowest));
    uint passed = uint(fieldStatsImplShareOf(line, value) * float(line.lastIndex - line.firstIndex));
    return float(min(line.firstIndex + 1u + passed, line.lastIndex)) / float(sketch.kept);
}

bool fieldStatsImplHas(uvec2 address, uint channel) {
    return (address.x | address.y) != 0u && channel < FieldStatsHeader(address).bank.channels;
}

FieldStatsResult fieldStatsImplResult(FieldStatsHeader header, uint channel) {
    return FieldStatsResult(fieldStatsImplResultAt(header.results, header.targets, channel));
}

FieldStatsSketch fieldStatsImplSketch(FieldStatsHeader header, uint channel) {
    FieldStatsResult result = fieldStatsImplResult(header, channel);
    return FieldStatsSketch(result, header.targets, result.kept, result.figures.forShaders.min, result.figures.forShaders.max);
}

FieldScalarStats fieldStatsImplRead(uvec2 address, uint channel) {
    if (!fieldStatsImplHas(address, channel)) return FieldScalarStats(0u, 0u, 0u, 0u, 0u, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    return fieldStatsImplResult(FieldStatsHeader(address), channel).figures.forShaders;
}

float fieldStatsImplAskQuantile(uvec2 address, uint channel, float q) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    return fieldStatsImplQuantile(fieldStatsImplSketch(FieldStatsHeader(address), channel), q);
}

float fieldStatsImplAskCdf(uvec2 address, uint channel, float value) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsSketch sketch = fieldStatsImplSketch(FieldStatsHeader(address), channel);
    return sketch.result.figures.forShaders.finiteCount != 0u ? fieldStatsImplCdf(sketch, value) : 0.0;
}

// Most find the word as they want it, and are spared the atomic.
#define FIELD_STATS_NOTE(word, bits) if ((word) != (bits)) atomicExchange(word, bits)

// Asking only leaves a note of what the slot follows. The value moves between steps, so all who ask get the same.
float fieldStatsImplSmoothed(uvec2 address, uint slot, uint channel, float q, float halfLife) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldStatsSlots slots = FieldStatsSlots(fieldStatsImplResultAt(header.results, header.targets, header.bank.channels));
    bool exists = slot < header.stateSlots;
    if (exists) {
        FIELD_STATS_NOTE(slots.slot[slot].askedChannel, channel + 1u);
        FIELD_STATS_NOTE(slots.slot[slot].askedQ, floatBitsToUint(q));
        FIELD_STATS_NOTE(slots.slot[slot].askedHalfLife, floatBitsToUint(halfLife));
        if (slots.slot[slot].hasValue != 0u) return uintBitsToFloat(slots.slot[slot].value);
    } else {
        FIELD_STATS_NOTE(FieldStatsTallies(header.bank.tallies).hasBadSlot, 1u);
    }
    FieldStatsSketch sketch = fieldStatsImplSketch(header, channel);
    float now = q < 0.0 ? sketch.result.figures.forShaders.mean : fieldStatsImplQuantile(sketch, q);
    if (exists && sketch.result.figures.forShaders.finiteCount != 0u) {
        FIELD_STATS_NOTE(slots.slot[slot].seed, floatBitsToUint(now));
        FIELD_STATS_NOTE(slots.slot[slot].hasSeed, 1u);
    }
    return now;
}
#endif

#define FIELD_STATS_OWN_NAME(suffix) FIELD_PASTE(FIELD_STATS_NAME, suffix)
layout(constant_id = FIELD_STATS_CONSTANT_ID) const uint FIELD_STATS_OWN_NAME(_addressLow) = 0u;
layout(constant_id = FIELD_STATS_CONSTANT_ID + 1) const uint FIELD_STATS_OWN_NAME(_addressHigh) = 0u;
#define FIELD_STATS_ADDRESS uvec2(FIELD_STATS_OWN_NAME(_addressLow), FIELD_STATS_OWN_NAME(_addressHigh))

// Every value passes through here, so that reflection can count the calls.
float FIELD_STATS_OWN_NAME(_value)(float value) { return value; }
// Every read passes through here, so that reflection can tell whether a shader needs the last step's results.
uvec2 FIELD_STATS_OWN_NAME(_results)() { return FIELD_STATS_ADDRESS; }

FieldStatsSequence FIELD_STATS_OWN_NAME(_sequence) = FieldStatsSequence(false, 0u, 0u);

#pragma field_public
#ifndef FIELD_STATS_READER
void FIELD_STATS_OWN_NAME(Record)(uint channel, float value) {
    fieldStatsImplRecord(FIELD_STATS_ADDRESS, FIELD_STATS_OWN_NAME(_sequence), channel, FIELD_STATS_OWN_NAME(_value)(value));
}
void FIELD_STATS_OWN_NAME(Record)(int channel, float value) { FIELD_STATS_OWN_NAME(Record)(uint(channel), value); }
void FIELD_STATS_OWN_NAME(RecordVec4)(uint firstChannel, vec4 value) {
    fieldStatsImplRecord4(FIELD_STATS_ADDRESS, FIELD_STATS_OWN_NAME(_sequence), firstChannel, vec4(
        FIELD_STATS_OWN_NAME(_value)(value.x), FIELD_STATS_OWN_NAME(_value)(value.y),
        FIELD_STATS_OWN_NAME(_value)(value.z), FIELD_STATS_OWN_NAME(_value)(value.w)));
}
#endif

FieldScalarStats FIELD_STATS_OWN_NAME(Read)(uint channel) { return fieldStatsImplRead(FIELD_STATS_OWN_NAME(_results)(), channel); }
float FIELD_STATS_OWN_NAME(Quantile)(uint channel, float q) {
    return fieldStatsImplAskQuantile(FIELD_STATS_OWN_NAME(_results)(), channel, q);
}
float FIELD_STATS_OWN_NAME(Cdf)(uint channel, float value) {
    return fieldStatsImplAskCdf(FIELD_STATS_OWN_NAME(_results)(), channel, value);
}
float FIELD_STATS_OWN_NAME(SmoothedMean)(uint slot, uint channel, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_OWN_NAME(_results)(), slot, channel, FIELD_STATS_Q_OF_MEAN, halfLife);
}
float FIELD_STATS_OWN_NAME(SmoothedQuantile)(uint slot, uint channel, float q, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_OWN_NAME(_results)(), slot, channel, q > 0.0 ? q : 0.0, halfLife);
}
#pragma field_private
#undef FIELD_STATS_ADDRESS
#undef FIELD_STATS_OWN_NAME
#undef FIELD_STATS_NAME
#undef FIELD_STATS_CONSTANT_ID
#undef FIELD_STATS_READER

#pragma field_epilogue
#if defined(GL_COMPUTE_SHADER) && !defined(FIELD_INDEX_GLSL)
#define FIELD_INDEX_GLSL
#pragma field_public(FIELD_INDEX_GLSL)
uint fieldIndex() {
    return gl_GlobalInvocationID.x + gl_NumWorkGroups.x * gl_WorkGroupSize.x
        * (gl_GlobalInvocationID.y + gl_NumWorkGroups.y * gl_WorkGroupSize.y * gl_GlobalInvocationID.z);
}
#pragma field_private
#endif
