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
const uint FIELD_STATS_ROW = 4u, FIELD_STATS_COUNTS_ROW = 0u;
const uint FIELD_STATS_FINITE = 0u, FIELD_STATS_INVALID = 1u, FIELD_STATS_ZEROS = 2u;
const uint FIELD_STATS_WHOLES = 0u, FIELD_STATS_FRACTIONS = 1u, FIELD_STATS_SQUARES_LOW = 2u, FIELD_STATS_SQUARES_HIGH = 3u;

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
    uint shardBits;   // a channel has 2^shardBits streams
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
uint fieldStatsImplLane() { return gl_SubgroupInvocationID % FIELD_STATS_LANES; }

uint fieldStatsImplAllLanes() { return ~0u >> (FIELD_STATS_LANES - min(gl_SubgroupSize, FIELD_STATS_LANES)); }

uint fieldStatsImplLanesWhere(bool holds) {
    uvec4 lanes = subgroupBallot(holds);
    return gl_SubgroupSize <= FIELD_STATS_LANES ? lanes.x : lanes[gl_SubgroupInvocationID / FIELD_STATS_LANES];
}

#define FIELD_STATS_FROM_LANE(value, lane) subgroupShuffle(value, gl_SubgroupInvocationID - fieldStatsImplLane() + (lane))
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
// Combines the values that peers give one channel in one call into a partial. Twin: src/twins/partial.rs.
//
// The sums are integers, so partials add up to the same bits in any order, and the reduce pass can centre them before
// anything is rounded. It takes shuffles alone: NVIDIA's driver 580 can miscompile subgroup arithmetic in a loop.

// With this many peers, each can add one counter of the counts' row or of the sums' row.
const uint FIELD_STATS_TEAM = 2u * FIELD_STATS_ROW;
// A narrower subgroup is most likely on a CPU, which would only run both ways of combining.
const uint FIELD_STATS_FEWEST_WHOLE = 16u;

struct FieldStatsPartial {
    uint finiteLanes, invalidLanes, zeroLanes;
    bool hasTeam;
    uvec2 extremes; // the inverse of the least key, and the greatest key
    uint scale;
    // In the order of a row. Where the subgroup is whole, all four are the one sum that this lane has to add.
    ivec4 sums;
};

float fieldStatsImplPowerOfTwo(int power) { return intBitsToFloat((power + 127) << FIELD_STATS_MANTISSA_BITS); }

// One finite value in a scale's units. Nothing here rounds.
float fieldStatsImplInUnits(uint bits, uint scale) {
    int power = FIELD_STATS_UNIT_BIAS - 2 * int(scale);
    precise float value = uintBitsToFloat(bits);
    // At the lowest scales denormals count, and arithmetic might flush them. So they are first raised by other means.
    const int raising = 64, denormalPower = -149;
    if (2 * int(scale) < raising) {
        uint size = bits & FIELD_STATS_SIZE_BITS;
        bool isDenormal = (size >> FIELD_STATS_MANTISSA_BITS) == 0u;
        float denormal = float(size) * fieldStatsImplPowerOfTwo(denormalPower + raising);
        uint raised = isDenormal ? floatBitsToUint(denormal) : size + (uint(raising) << FIELD_STATS_MANTISSA_BITS);
        value = uintBitsToFloat(raised | (bits - size));
        power -= raising;
    }
    value *= fieldStatsImplPowerOfTwo(power);
    return value;
}

// A value's whole part, its fraction, and the two halves of its whole part's square. The whole part is all there is to
// a value over half of the largest, which is where a variance could cancel.
ivec4 fieldStatsImplTerms(uint bits, uint scale) {
    const int termMask = (1 << FIELD_STATS_TERM_BITS) - 1;
    float inUnits = fieldStatsImplInUnits(bits, scale);
    int whole = int(inUnits), high, low;
    precise float fraction = (inUnits - float(whole)) * float(1 << FIELD_STATS_TERM_BITS);
    imulExtended(whole, whole, high, low);
    int squareHigh = (high << (32u - FIELD_STATS_TERM_BITS)) | int(uint(low) >> FIELD_STATS_TERM_BITS);
    return ivec4(whole, int(fraction), low & termMask, squareHigh);
}

#ifdef GL_COMPUTE_SHADER
// A whole subgroup of finite values for one channel is a butterfly. At first lanes also divide the words between
// them, which saves most shuffles.
uvec2 fieldStatsImplWholeExtremes(uvec2 own) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u;
    uint extreme = max(isOdd ? own.y : own.x, subgroupShuffleXor(isOdd ? own.x : own.y, 1u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 2u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 4u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 8u));
    if (gl_SubgroupSize > 16u) extreme = max(extreme, subgroupShuffleXor(extreme, 16u));
    uint other = subgroupShuffleXor(extreme, 1u);
    return isOdd ? uvec2(other, extreme) : uvec2(extreme, other);
}

// Lane n gets sum n % 4.
int fieldStatsImplWholeSum(ivec4 own) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u, takesSquares = (fieldStatsImplLane() & 2u) != 0u;
    ivec2 pair = (takesSquares ? own.zw : own.xy) + subgroupShuffleXor(takesSquares ? own.xy : own.zw, 2u);
    int sum = (isOdd ? pair.y : pair.x) + subgroupShuffleXor(isOdd ? pair.x : pair.y, 1u);
    sum += subgroupShuffleXor(sum, 4u);
    sum += subgroupShuffleXor(sum, 8u);
    if (gl_SubgroupSize > 16u) sum += subgroupShuffleXor(sum, 16u);
    return sum;
}

FieldStatsPartial fieldStatsImplCombineWhole(uint bits) {
    uint key = fieldKey(bits);
    uvec2 extremes = fieldStatsImplWholeExtremes(uvec2(~key, key));
    uint scale = fieldStatsImplScale(extremes), zeroLanes = fieldStatsImplLanesWhere(bits == 0u);
    ivec4 sums = ivec4(fieldStatsImplWholeSum(fieldStatsImplTerms(bits, scale)));
    return FieldStatsPartial(fieldStatsImplAllLanes(), 0u, zeroLanes, true, extremes, scale, sums);
}

// Any other set of peers joins blocks of 1, 2, 4… lanes in pairs. All the peers in a block hold the block's result, so
// any one in the neighbouring block will do as a partner. Where there is none, this gives the lane itself.
uint fieldStatsImplPartner(uint peers, uint blockLanes) {
    uint neighbours = ((1u << blockLanes) - 1u) << ((fieldStatsImplLane() ^ blockLanes) & ~(blockLanes - 1u));
    return (peers & neighbours) != 0u ? uint(findMSB(peers & neighbours)) : fieldStatsImplLane();
}

uvec2 fieldStatsImplJoin(uvec2 extremes, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return extremes;
    return max(extremes, FIELD_STATS_FROM_LANE(extremes, fieldStatsImplPartner(peers, blockLanes)));
}

ivec4 fieldStatsImplJoin(ivec4 sums, uint peers, uint blockLanes) {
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
    partial.hasTeam = uint(bitCount(peers)) >= FIELD_STATS_TEAM;
    uint key = fieldKey(bits);
    partial.extremes = isFinite ? uvec2(~key, key) : uvec2(0u);
    FIELD_STATS_JOIN_ALL(partial.extremes, peers);
    partial.scale = fieldStatsImplScale(partial.extremes);
    partial.sums = fieldStatsImplTerms(bits, partial.scale);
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

FieldStatsAddition fieldStatsImplAdd(FieldStatsStreams streams, uint stream, uint counter, int amount) {
    uint before = 0u;
    if (amount != 0) before = atomicAdd(streams.stream[stream].counters[counter].low, uint(amount));
    return FieldStatsAddition(counter, amount, before);
}

void fieldStatsImplCarry(FieldStatsStreams streams, uint stream, FieldStatsAddition addition) {
    int carry = int(addition.before + uint(addition.amount) < addition.before) - int(addition.amount < 0);
    if (carry != 0) atomicAdd(streams.stream[stream].counters[addition.counter].high, uint(carry));
}

// What the first of too few peers has to add after the finite count.
void fieldStatsImplAddTheRest(FieldStatsStreams streams, uint stream, FieldStatsPartial partial) {
    uint row = partial.scale * FIELD_STATS_ROW;
    FieldStatsAddition invalid = fieldStatsImplAdd(streams, stream, FIELD_STATS_INVALID, bitCount(partial.invalidLanes));
    FieldStatsAddition zeros = fieldStatsImplAdd(streams, stream, FIELD_STATS_ZEROS, bitCount(partial.zeroLanes));
    FieldStatsAddition wholes = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_WHOLES, partial.sums.x);
    FieldStatsAddition fractions = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_FRACTIONS, partial.sums.y);
    FieldStatsAddition squaresLow = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_SQUARES_LOW, partial.sums.z);
    FieldStatsAddition squaresHigh = fieldStatsImplAdd(streams, stream, row + FIELD_STATS_SQUARES_HIGH, partial.sums.w);
    fieldStatsImplCarry(streams, stream, invalid);
    fieldStatsImplCarry(streams, stream, zeros);
    fieldStatsImplCarry(streams, stream, wholes);
    fieldStatsImplCarry(streams, stream, fractions);
    fieldStatsImplCarry(streams, stream, squaresLow);
    fieldStatsImplCarry(streams, stream, squaresHigh);
}

// A compiler may put a vector in memory to index it.
int fieldStatsImplPick(ivec4 row, uint column) {
    ivec2 pair = column < 2u ? row.xy : row.zw;
    return column % 2u == 0u ? pair.x : pair.y;
}

// The first four peers take the counts and the next four the sums, so that one instruction adds them all. The first
// peer's addition is thus of the finite count, and what that stood at before is the partial's place in the stream.
// The caller must carry the addition.
FieldStatsAddition fieldStatsImplTally(FieldStatsStreams streams, uint stream, FieldStatsPartial partial, FieldStatsNotices seen) {
    uint peers = partial.finiteLanes | partial.invalidLanes, rank = fieldStatsImplRankIn(peers), column = rank % FIELD_STATS_ROW;
    bool addsSum = rank >= FIELD_STATS_ROW;
    uint counted = uint(fieldStatsImplPick(ivec4(partial.finiteLanes, partial.invalidLanes, partial.zeroLanes, 0u), column));
    int amount = addsSum ? fieldStatsImplPick(partial.sums, column) : bitCount(counted);
    uint row = addsSum ? partial.scale : FIELD_STATS_COUNTS_ROW, adders = partial.hasTeam ? FIELD_STATS_TEAM : 1u;
    FieldStatsAddition own = fieldStatsImplAdd(streams, stream, row * FIELD_STATS_ROW + column, rank < adders ? amount : 0);
    if (rank == 0u) {
        if (partial.extremes.x > seen.inverseLeast) atomicMax(streams.stream[stream].notices.inverseLeast, partial.extremes.x);
        if (partial.extremes.y > seen.greatest) atomicMax(streams.stream[stream].notices.greatest, partial.extremes.y);
        if (!partial.hasTeam) fieldStatsImplAddTheRest(streams, stream, partial);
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

uint fieldStatsImplStreamCount(FieldStatsBank bank) { return bank.channels << bank.shardBits; }
uint fieldStatsImplFirstSharedPage(FieldStatsBank bank) { return bank.homePages * fieldStatsImplStreamCount(bank); }

// Finds a shared page for an entry of the page table, and returns the entry. All who race for one entry try the same
// pages in the same order, so they end on the same page, and nobody waits.
uint fieldStatsImplClaim(FieldStatsBank bank, uint channel, uint tableIndex) {
    FieldStatsTallies tallies = FieldStatsTallies(bank.tallies);
    FieldStatsPageStates states = FieldStatsPageStates(bank.pageStates);
    // Each page that a stream claims follows a full one, so these counts of pages prove as many values.
    uint keepPages = bank.keep >> bank.pageBits;
    bool isPastKeep = tallies.claimedPages > keepPages;
    bool borrows = tallies.channel[channel].claimedPages > keepPages / bank.channels;
    if (isPastKeep && borrows) return FIELD_STATS_NO_PAGE;

    uint firstShared = fieldStatsImplFirstSharedPage(bank), tag = tableIndex;
    // Streams that grow alike all get their first choice.
    uint choice = tableIndex - firstShared, entry = FIELD_STATS_NO_PAGE;
    for (uint tries = 1u; tries <= FIELD_STATS_MOST_TRIES && entry == FIELD_STATS_NO_PAGE; tries++) {
        uint page = choice % bank.sharedPages;
        uint owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_FREE, tag);
        if (isPastKeep && owner == FIELD_STATS_RELEASED) {
            owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_RELEASED, tag);
            if (owner == FIELD_STATS_RELEASED) owner = tag;
        }
        if (owner == FIELD_STATS_FREE || owner == tag) entry = 2u * (firstShared + page) + (borrows ? FIELD_STATS_BORROWED : 0u);
        choice = fieldScramble(fieldScramble(tag) + tries);
    }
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
    return entry != FIELD_STATS_UNCLAIMED ? entry : fieldStatsImplClaim(bank, stream >> bank.shardBits, tableIndex);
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

// The calls that this invocation has made.
uint fieldStatsImplCallsMade = 0u;

// What tells this invocation from the others of its pass.
uint fieldStatsImplIdentity(uint bits) {
#if defined(GL_COMPUTE_SHADER)
    return fieldScramble(FIELD_ORDINAL());
#elif defined(GL_FRAGMENT_SHADER)
    // Nothing but their depths and values tells the fragments of one pixel apart.
    return fieldScramble(fieldScramble(fieldScramble(FIELD_ORDINAL()) + floatBitsToUint(gl_FragCoord.z)) + bits);
#else
    return fieldScramble(fieldScramble(FIELD_ORDINAL()) + uint(gl_InstanceIndex));
#endif
}

uint fieldStatsImplNextHash(uint seed, uint bits) {
    const uint goldenRatio = 0x9e3779b9u;
    fieldStatsImplCallsMade++;
    return fieldScramble((fieldStatsImplIdentity(bits) + fieldStatsImplCallsMade * goldenRatio) ^ seed);
}

// A hash has a level or a higher one if it is below the rate halved so many times.
bool fieldStatsImplReaches(uint hash, uint rate, uint level) { return hash < (rate >> min(level, FIELD_STATS_LEVELS - 1u)); }

// `hash` is below the draw's rate.
void fieldStatsImplDraw(uvec2 header, uint stream, uint hash, uint key) {
    FieldStatsBank bank = fieldStatsImplLoadBank(header);
    uint level = uint(findMSB(bank.drawRate) - findMSB(hash | 1u)), channel = stream >> bank.shardBits;
    if (!fieldStatsImplReaches(hash, bank.drawRate, level)) level--;
    FieldStatsRung rung = fieldStatsImplLoadRung(header, level);
    uint cell, unused;
    umulExtended(fieldScramble(hash), rung.cells, cell, unused);
    uint counter = fieldStatsImplCellCounter(bank.channels, channel, rung.firstCell + cell);
    uint place = atomicAdd(FieldStatsTallies(bank.tallies).cellCounts[counter], 1u);
    if (place < rung.cellRoom) {
        FieldWords(bank.draws).word[channel * bank.drawWords + rung.first + cell * rung.cellRoom + place] = key;
    } else {
        atomicMax(FieldStatsStreams(bank.streams).stream[stream].notices.drawFloor, level + 1u);
    }
}

// One lane's value, on its way through the call.
struct FieldStatsValue {
    uint hash, key;
    bool isFinite;
    uint stream;
    uint peers, finiteLanes;
    FieldStatsNotices seen;
    FieldStatsAddition added;
};

FieldStatsValue fieldStatsImplAddUp(FieldStatsBank bank, FieldStatsValue value, FieldStatsPartial partial) {
    value.peers = partial.finiteLanes | partial.invalidLanes;
    value.finiteLanes = partial.finiteLanes;
    value.added = fieldStatsImplTally(FieldStatsStreams(bank.streams), value.stream, partial, value.seen);
    return value;
}

// The shard follows the first lane's hash, which spreads even one subgroup's long loop evenly over the shards.
uint fieldStatsImplChooseStream(FieldStatsBank bank, uint channel, uint hash) {
    uint firstStream = channel << bank.shardBits, shardMask = (1u << bank.shardBits) - 1u;
    uint choice = FIELD_FROM_ONE(hash);
#ifndef GL_COMPUTE_SHADER
    // Any number of fragments can have one hash, so they take turns. No result depends on a value's shard.
    choice += atomicAdd(FieldStatsStreams(bank.streams).stream[firstStream + (choice & shardMask)].turn, 1u);
#endif
    return firstStream + (choice & shardMask);
}

// A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
FieldStatsValue fieldStatsImplBegin(FieldStatsBank bank, uint channel, uint bits) {
    FieldStatsValue value;
    uint size = bits & FIELD_STATS_SIZE_BITS;
    value.hash = fieldStatsImplNextHash(bank.seed, bits);
    value.isFinite = size < FIELD_STATS_INFINITY && channel < bank.channels;
    channel = min(channel, bank.channels);
    bits = value.isFinite && size != 0u ? bits : 0u;
    value.key = fieldKey(bits);
    value.stream = fieldStatsImplChooseStream(bank, channel, value.hash);
    value.seen = fieldStatsImplLoadNotices(bank.streams, value.stream);
#ifdef GL_COMPUTE_SHADER
    // The common case has a copy of the tally to itself, in which the compiler knows the lanes.
    uint firstChannel = FIELD_STATS_FROM_LANE(channel, 0u);
    bool isWhole = fieldStatsImplLanesWhere(value.isFinite && channel == firstChannel) == fieldStatsImplAllLanes();
    if (gl_SubgroupSize >= FIELD_STATS_FEWEST_WHOLE && isWhole) return fieldStatsImplAddUp(bank, value, fieldStatsImplCombineWhole(bits));
#endif
    return fieldStatsImplAddUp(bank, value, fieldStatsImplCombine(fieldStatsImplPeers(channel), bits, value.isFinite));
}

void fieldStatsImplFinish(uvec2 header, FieldStatsBank bank, FieldStatsValue value) {
    FieldStatsStreams streams = FieldStatsStreams(bank.streams);
    if (!value.isFinite) {
        fieldStatsImplBlame(streams, value.stream, FIELD_ORDINAL());
    } else if (fieldStatsImplReaches(value.hash, bank.drawRate, value.seen.drawFloor)) {
        fieldStatsImplDraw(header, value.stream, value.hash, value.key);
    }
    fieldStatsImplCarry(streams, value.stream, value.added);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (value.seen.hasGaps != 0u) return;
    // Loaded again, so that what only this needs is neither fetched nor held in registers before.
    bank = fieldStatsImplLoadBank(header);
    bool isKept = fieldStatsImplKeep(bank, value.stream, value.peers, value.finiteLanes, value.added.before, value.key);
    if (!isKept) atomicMax(streams.stream[value.stream].notices.hasGaps, 1u);
}

void fieldStatsImplRecordIn(uvec2 header, FieldStatsBank bank, uint channel, float value) {
    fieldStatsImplFinish(header, bank, fieldStatsImplBegin(bank, channel, floatBitsToUint(value)));
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    fieldStatsImplRecordIn(address, fieldStatsImplLoadBank(address), channel, value);
}

void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsBank bank = fieldStatsImplLoadBank(address);
    first = min(first, bank.channels);
#ifdef GL_COMPUTE_SHADER
    // A GPU is quicker with one copy of the call than with four. It is not told that there are four trips, lest it unroll them.
    if (gl_SubgroupSize >= FIELD_STATS_FEWEST_WHOLE) {
        uint trips = min(4u * bank.channels, 4u);
        for (uint trip = 0u; trip < trips; trip++) {
            fieldStatsImplRecordIn(address, bank, first + trip, values.x);
            values = values.yzwx;
        }
        return;
    }
#endif
    // Lavapipe would count a loop's trips against those of the user's loops.
    fieldStatsImplRecordIn(address, bank, first, values.x);
    fieldStatsImplRecordIn(address, bank, first + 1u, values.y);
    fieldStatsImplRecordIn(address, bank, first + 2u, values.z);
    fieldStatsImplRecordIn(address, bank, first + 3u, values.w);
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

#pragma field_public
#ifndef FIELD_STATS_READER
void FIELD_STATS_OWN_NAME(Record)(uint channel, float value) {
    fieldStatsImplRecord(FIELD_STATS_ADDRESS, channel, FIELD_STATS_OWN_NAME(_value)(value));
}
void FIELD_STATS_OWN_NAME(Record)(int channel, float value) { FIELD_STATS_OWN_NAME(Record)(uint(channel), value); }
void FIELD_STATS_OWN_NAME(RecordVec4)(uint firstChannel, vec4 value) {
    fieldStatsImplRecord4(FIELD_STATS_ADDRESS, firstChannel, vec4(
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
