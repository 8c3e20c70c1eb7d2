// A Fieldstate probe: NAME(value) for float, int, uint and their vectors.
//
// To include this with your own tools, do so after the local size, and first define FIELD_PROBE_NAME (such as
// fieldProbe) and FIELD_PROBE_CONSTANT_ID (it takes that specialization constant and the next).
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

#ifndef FIELD_PROBE_GLSL
#define FIELD_PROBE_GLSL
// The lanes of a subgroup as masks. Outside compute shaders a lane is alone.
#ifdef GL_COMPUTE_SHADER
#define FIELD_LANES_WHERE(b) subgroupBallot(b)

// How many lanes a mask has, and how many of them come before this one.
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(subgroupBallotBitCount(lanes), subgroupBallotExclusiveBitCount(lanes)); }

// The lowest lane in a mask, or all ones if it is empty. AMD's compiler in Mesa 22.3 fails on subgroupBallotFindLSB
// of a mask that differs by lane.
uint fieldFirstLane(uvec4 lanes) {
    uvec4 firsts = uvec4(findLSB(lanes)) | uvec4(0u, 32u, 64u, 96u);
    return min(min(firsts.x, firsts.y), min(firsts.z, firsts.w));
}

// The value that the first lane of a mask has. It is undefined if that lane is not here.
#define FIELD_FROM_FIRST_OF(lanes, v) subgroupShuffle(v, fieldFirstLane(lanes))
#else
#define FIELD_LANES_WHERE(b) uvec4(b)
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(lanes.x, 0u); }
#define FIELD_FROM_FIRST_OF(lanes, v) (v)
#endif

// Atomics on one cache line run one after another, so counters come in 2^bits copies. This picks the subgroup's.
uint fieldShard(uint ordinal, uint bits) { return FIELD_FROM_ONE((ordinal >> 5) * 0x9e3779b1u) >> (32u - bits); }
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

// Each call in a shader gets its own copy of all this, and lavapipe's time to compile grows with the square of a
// shader's loads, atomics and ballots. So each of those is written once. There is no loop either, since lavapipe would
// unroll it, or count its trips against those of the user's loops.

layout(std430, buffer_reference, buffer_reference_align = 8) buffer FieldProbePairs { uvec2 pair[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) coherent volatile buffer FieldProbeLiveQuads { uvec4 quad[]; };

uint fieldProbeImplLine(uint bank, uint shard) {
    return bank + FIELD_PROBE_SHARD_LINES + (shard % FIELD_PROBE_SHARDS) * FIELD_PROBE_PITCH;
}

// The kind that this step accepts: the first that any call in range offered. The shard keeps a copy.
uint fieldProbeImplWinner(FieldWords memory, uint bank, uint line, uint kind) {
    uint earlier = atomicCompSwap(memory.word[bank + FIELD_PROBE_KIND], 0u, kind);
    uint winner = earlier == 0u ? kind : earlier;
    atomicMax(memory.word[line + FIELD_PROBE_KIND], winner);
    return winner;
}

// The counter for an accepted value. It is judged by its bits, so no optimiser can assume a NaN away or flush a denormal.
uint fieldProbeImplCounter(uint type, uvec4 bits) {
    const uint infinite = 0x7f800000u;
    uvec4 sizes = type == FIELD_PROBE_FLOAT ? bits & 0x7fffffffu : bits;
    uint size = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
    uint ifFinite = size == 0u ? FIELD_PROBE_ZERO : FIELD_PROBE_NON_ZERO;
    uint ifNot = size == infinite ? FIELD_PROBE_INF : FIELD_PROBE_NAN;
    return type == FIELD_PROBE_FLOAT && size >= infinite ? ifNot : ifFinite;
}

// The lanes that add to the same counter. Three bits tell the counters apart, and each has at least one of them set.
uvec4 fieldProbeImplPeers(uint counter) {
    bvec3 has = notEqual(counter & uvec3(2u, 4u, 8u), uvec3(0u));
    uvec4 twos = FIELD_LANES_WHERE(has.x), fours = FIELD_LANES_WHERE(has.y), eights = FIELD_LANES_WHERE(has.z);
    return (twos | fours | eights) & mix(~twos, twos, has.xxxx) & mix(~fours, fours, has.yyyy) & mix(~eights, eights, has.zzzz);
}

void fieldProbeImplExtremes(uvec2 address, uint at, uint type, uint bits) {
    uint key = type == FIELD_PROBE_FLOAT ? fieldKey(bits) : type == FIELD_PROBE_INT ? bits ^ 0x80000000u : bits;
    // These may be stale, which only costs atomics that were not needed.
    uvec2 known = FieldProbePairs(address).pair[at / 2u];
    if (~key > known.x) atomicMax(FieldWords(address).word[at], ~key);
    if (key > known.y) atomicMax(FieldWords(address).word[at + 1u], key);
}

// Each finite call draws a level, and each level is half as likely as the one below. The sample is taken from the
// top levels down. Once there have been this many strides of calls, the levels under the result cannot be needed.
uint fieldProbeImplFloor(uint enough, uint strides) {
    int doublings = max(findMSB(strides) - findMSB(enough), 0);
    return uint(clamp(doublings - int((strides >> doublings) < enough), 0, int(FIELD_PROBE_LEVELS) - 1));
}

void fieldProbeImplOffer(FieldWords memory, uint bank, FieldProbeSampling sampling, uint cell, uint level, uint lanes, uvec4 bits) {
    uint place = atomicAdd(memory.word[bank + FIELD_PROBE_CELL_LINES + cell * FIELD_PROBE_PITCH + level], 1u);
    if (place >= fieldProbeImplRoom(sampling.cellRoom, level)) return;
    FieldWords candidates = FieldWords(sampling.candidates);
    uint at = (fieldProbeImplCellStart(sampling.cellRoom, level, cell) + place) * lanes;
    candidates.word[at] = bits.x;
    if (lanes > 1u) candidates.word[at + 1u] = bits.y;
    if (lanes > 2u) candidates.word[at + 2u] = bits.z;
    if (lanes > 3u) candidates.word[at + 3u] = bits.w;
}

void fieldProbeImpl(uvec2 address, uint type, uint lanes, uvec4 bits) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    uvec4 loaded = FieldProbeHeader(address).settings;
    FieldProbeSettings settings = FieldProbeSettings(loaded.x, loaded.y, loaded.z, loaded.w);
    if (settings.bank == 0u) return;
    loaded = FieldProbeHeader(address).sampling;
    FieldProbeSampling sampling = FieldProbeSampling(loaded.xy, loaded.z, loaded.w);

    FieldWords memory = FieldWords(address);
    uint ordinal = FIELD_ORDINAL(), shard = fieldShard(ordinal, FIELD_PROBE_SHARD_BITS);
    uint line = fieldProbeImplLine(settings.bank, shard);
    uvec4 seen = FieldProbeLiveQuads(address).quad[line / 4u];

    bool inRange = all(lessThanEqual(uvec2(settings.firstOrdinal, ordinal), uvec2(ordinal, settings.lastOrdinal)));
    uint counter = mix(FIELD_PROBE_OUTSIDE, fieldProbeImplCounter(type, bits), inRange);
    uvec4 peers = fieldProbeImplPeers(counter);
    uvec2 countAndRank = fieldCountAndRank(peers);
    uint calls = countAndRank.x, rank = countAndRank.y;
    bool leads = rank == 0u;

    // A leader always learns the winner, so the counts are right even if its peers never hear from it.
    uint kind = type + lanes, winner = seen[FIELD_PROBE_KIND];
    if (leads && inRange && winner == 0u) winner = fieldProbeImplWinner(memory, settings.bank, line, kind);
    bool hasLost = FIELD_LANES_WHERE(winner != 0u && winner != kind) != uvec4(0u);
    if (inRange && hasLost) counter = FIELD_PROBE_MISMATCH;
    uint ticket = 0u;
    if (leads) ticket = atomicAdd(memory.word[line + counter], calls);

    bool finite = counter <= FIELD_PROBE_ZERO, invalid = counter == FIELD_PROBE_NAN || counter == FIELD_PROBE_INF;

    // A leader whose calls end a stride counts it. Once in 2^32 calls it carries instead, which only leaves the floor a
    // little lower than it might be. The others' ticket of 0 does neither.
    bool carries = ticket + calls < ticket, endsStride = ticket % FIELD_PROBE_STRIDE + calls >= FIELD_PROBE_STRIDE;
    uint lowestLevel = 0u, risenLevel = 0u;
    if (carries || (finite && endsStride)) {
        uint strides = atomicAdd(memory.word[carries ? line + counter + 1u : settings.bank + FIELD_PROBE_PROGRESS], 1u);
        if (!carries) lowestLevel = fieldProbeImplFloor(sampling.enough, strides + 1u);
        if (lowestLevel > fieldProbeImplFloor(sampling.enough, strides)) risenLevel = lowestLevel;
    }

    // A lane that has lost its leader makes up a ticket from its ordinal and its value.
    uvec4 leader = peers & FIELD_LANES_WHERE(leads);
    uvec2 heard = FIELD_FROM_FIRST_OF(leader, uvec2(ticket, risenLevel));
    heard = mix(heard, uvec2(ordinal * 0x9e3779b1u + bits.x, 0u), bvec2(leader == uvec4(0u)));
    ticket = heard.x + rank;

    // A lane has at most one maximum to raise, as (word, value). A leader keeps its own shard's floor up to date, and
    // when it is the first to see the floor rise, each of its peers tells one more shard.
    uvec2 news = uvec2(fieldProbeImplLine(settings.bank, shard + rank) + FIELD_PROBE_FLOOR, heard.y);
    if (lowestLevel > seen[FIELD_PROBE_FLOOR]) news.y = lowestLevel;
    if (invalid && ~ordinal > seen[FIELD_PROBE_CULPRIT]) news = uvec2(line + FIELD_PROBE_CULPRIT, ~ordinal);
    if (news.y != 0u) atomicMax(memory.word[news.x], news.y);

    // Counter and ticket tell every call of a step apart, whoever makes it and however often.
    uint random = fieldScramble(fieldScramble(ticket + settings.seed) + (line + counter) * 0x9e3779b9u);
    uint level = uint(31 - findMSB(random | (1u << (32u - FIELD_PROBE_LEVELS))));
    bool mayOffer = finite && level >= seen[FIELD_PROBE_FLOOR];
    // In a step's first moments the floor rises fast, and a second look saves many atomics.
    uint newestFloor = mayOffer ? FieldLiveWords(address).word[line + FIELD_PROBE_FLOOR] : 0u;

    // Only after the wait for the ticket, by when others have raised the extremes and fewer atomics are needed.
    if (finite) {
        uint at = line + FIELD_PROBE_EXTREMES;
        fieldProbeImplExtremes(address, at, type, bits.x);
        if (lanes > 1u) fieldProbeImplExtremes(address, at + 2u, type, bits.y);
        if (lanes > 2u) fieldProbeImplExtremes(address, at + 4u, type, bits.z);
        if (lanes > 3u) fieldProbeImplExtremes(address, at + 6u, type, bits.w);
    }

    if (!mayOffer || level < newestFloor) return;
    // Each of the finite counters starts its round of the cells at one of its own.
    uint cellOfRun = (ticket / FIELD_PROBE_BUSY_RUN) + (2u * shard) + uint(counter == FIELD_PROBE_ZERO);
    uint cell = (level < FIELD_PROBE_BUSY_LEVELS ? cellOfRun : random) % FIELD_PROBE_CELLS;
    fieldProbeImplOffer(memory, settings.bank, sampling, cell, level, lanes, bits);
}
#endif

#define FIELD_PROBE_LOW FIELD_PASTE(FIELD_PROBE_NAME, _addressLow)
#define FIELD_PROBE_HIGH FIELD_PASTE(FIELD_PROBE_NAME, _addressHigh)
layout(constant_id = FIELD_PROBE_CONSTANT_ID) const uint FIELD_PROBE_LOW = 0u;
layout(constant_id = FIELD_PROBE_CONSTANT_ID + 1) const uint FIELD_PROBE_HIGH = 0u;

#define FIELD_PROBE_TAKES(T, type, lanes, bits) \
    void FIELD_PROBE_NAME(T v_) { fieldProbeImpl(uvec2(FIELD_PROBE_LOW, FIELD_PROBE_HIGH), type, lanes, bits); }
#pragma field_public
FIELD_PROBE_TAKES(float, FIELD_PROBE_FLOAT, 1u, uvec4(floatBitsToUint(v_), 0, 0, 0))
FIELD_PROBE_TAKES(vec2, FIELD_PROBE_FLOAT, 2u, uvec4(floatBitsToUint(v_), 0, 0))
FIELD_PROBE_TAKES(vec3, FIELD_PROBE_FLOAT, 3u, uvec4(floatBitsToUint(v_), 0))
FIELD_PROBE_TAKES(vec4, FIELD_PROBE_FLOAT, 4u, floatBitsToUint(v_))
FIELD_PROBE_TAKES(int, FIELD_PROBE_INT, 1u, uvec4(v_, 0, 0, 0))
FIELD_PROBE_TAKES(ivec2, FIELD_PROBE_INT, 2u, uvec4(v_, 0, 0))
FIELD_PROBE_TAKES(ivec3, FIELD_PROBE_INT, 3u, uvec4(v_, 0))
FIELD_PROBE_TAKES(ivec4, FIELD_PROBE_INT, 4u, uvec4(v_))
FIELD_PROBE_TAKES(uint, FIELD_PROBE_UINT, 1u, uvec4(v_, 0, 0, 0))
FIELD_PROBE_TAKES(uvec2, FIELD_PROBE_UINT, 2u, uvec4(v_, 0, 0))
FIELD_PROBE_TAKES(uvec3, FIELD_PROBE_UINT, 3u, uvec4(v_, 0))
FIELD_PROBE_TAKES(uvec4, FIELD_PROBE_UINT, 4u, v_)
#pragma field_private
#undef FIELD_PROBE_TAKES
#undef FIELD_PROBE_LOW
#undef FIELD_PROBE_HIGH
#undef FIELD_PROBE_NAME
#undef FIELD_PROBE_CONSTANT_ID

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
