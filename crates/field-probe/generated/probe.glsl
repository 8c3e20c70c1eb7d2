// A Fieldstate probe: NAME(value) for float, int, uint and their vectors.
//
// To include this with your own tools, do so after the local size, and first define FIELD_PROBE_NAME (such as
// fieldProbe) and FIELD_PROBE_CONSTANT_ID (it takes that specialization constant and the next).
// What the probe and the stats share: lanes that act together, ordered keys, and counters that do not wrap.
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
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_ballot : require
#define FIELD_LEADS() subgroupElect()
#define FIELD_FROM_LEADER(v) subgroupBroadcastFirst(v)
#define FIELD_COUNT(b) subgroupBallotBitCount(subgroupBallot(b))
#define FIELD_COUNT_BEFORE(b) subgroupBallotExclusiveBitCount(subgroupBallot(b))
#else
#define FIELD_LEADS() true
#define FIELD_FROM_LEADER(v) (v)
#define FIELD_COUNT(b) uint(b)
#define FIELD_COUNT_BEFORE(b) 0u
#endif

#if defined(GL_COMPUTE_SHADER)
uint fieldIndex();
#define FIELD_ORDINAL() fieldIndex()
#define FIELD_IS_HELPER() false
#elif defined(GL_FRAGMENT_SHADER)
#define FIELD_ORDINAL() (uint(gl_FragCoord.y) << 16 | uint(gl_FragCoord.x))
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

// Atomics on one cache line run one after another, so counters come in 2^bits copies. This picks the subgroup's.
uint fieldShard(uint ordinal, uint bits) { return FIELD_FROM_LEADER((ordinal >> 5) * 0x9e3779b1u) >> (32u - bits); }

// Adds to the 64-bit counter in words `at` and `at + 1`, and returns its low word from before.
uint fieldAdd64(FieldWords words, uint at, uint amount) {
    if (amount == 0u) return 0u;
    uint before = atomicAdd(words.word[at], amount);
    if (before + amount < before) atomicAdd(words.word[at + 1u], 1u);
    return before;
}
#endif

#ifndef FIELD_PROBE_GLSL
#define FIELD_PROBE_GLSL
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

// The kind that this step accepts: the first that any call in range offered.
uint fieldProbeImplWinner(FieldWords bank, uint line, uint seen, uint kind, bool offers) {
    if (seen != 0u || FIELD_COUNT(offers) == 0u) return seen;
    uint winner = 0u;
    if (FIELD_LEADS()) {
        winner = atomicCompSwap(bank.word[0], 0u, kind);
        if (winner == 0u) winner = kind;
        atomicMax(bank.word[line + FIELD_PROBE_KIND], winner);
    }
    return FIELD_FROM_LEADER(winner);
}

// Each finite call draws a level, and each level is half as likely as the one below. The sample is taken from the
// top levels down. Once there have been this many strides of calls, the levels under the result cannot be needed.
uint fieldProbeImplFloor(FieldProbeHeader header, uint strides) {
    int doublings = max(findMSB(strides) - findMSB(header.enough), 0);
    return uint(clamp(doublings - int(strides >> doublings < header.enough), 0, int(FIELD_PROBE_LEVELS) - 1));
}

// Counts a stride, and tells all the shards if that raises the floor.
void fieldProbeImplProgress(FieldProbeHeader header) {
    FieldWords bank = FieldWords(header.bank);
    uint strides = atomicAdd(bank.word[FIELD_PROBE_PROGRESS], 1u) + 1u, lowestLevel = fieldProbeImplFloor(header, strides);
    if (lowestLevel == fieldProbeImplFloor(header, strides - 1u)) return;
    for (uint other = 0u; other < FIELD_PROBE_SHARDS; other++) {
        atomicMax(bank.word[FIELD_PROBE_SHARD_LINES + other * FIELD_PROBE_LINE + FIELD_PROBE_FLOOR], lowestLevel);
    }
}

void fieldProbeImplOffer(FieldProbeHeader header, uint random, uint level, uint lanes, uvec4 bits) {
    FieldWords bank = FieldWords(header.bank);
    uint cell = random % FIELD_PROBE_CELLS;
    uint place = atomicAdd(bank.word[FIELD_PROBE_CELL_LINES + cell * FIELD_PROBE_LINE + level], 1u);
    if (place >= header.cellRoom) return;
    FieldWords candidates = FieldWords(header.candidates);
    uint at = ((level * FIELD_PROBE_CELLS + cell) * header.cellRoom + place) * lanes;
    candidates.word[at] = bits.x;
    if (lanes > 1u) candidates.word[at + 1u] = bits.y;
    if (lanes > 2u) candidates.word[at + 2u] = bits.z;
    if (lanes > 3u) candidates.word[at + 3u] = bits.w;
}

void fieldProbeImplExtremes(FieldWords bank, uint at, uint type, uint bits, bool finite) {
    uint key = type == FIELD_PROBE_FLOAT ? fieldKey(bits) : type == FIELD_PROBE_INT ? bits ^ 0x80000000u : bits;
    // These may be stale, which only costs atomics that were not needed.
    uint knownLow = bank.word[at + FIELD_PROBE_MIN], knownHigh = bank.word[at + FIELD_PROBE_MAX];
    if (finite && ~key > knownLow) atomicMax(bank.word[at + FIELD_PROBE_MIN], ~key);
    if (finite && key > knownHigh) atomicMax(bank.word[at + FIELD_PROBE_MAX], key);
}

// Values are judged by their bits, so no optimiser can assume a NaN away or flush a denormal.
void fieldProbeImpl(uvec2 address, uint type, uint lanes, uvec4 bits) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldProbeHeader header = FieldProbeHeader(address);
    if (header.enabled == 0u) return;

    uint ordinal = FIELD_ORDINAL(), shard = fieldShard(ordinal, 5u);
    uint line = FIELD_PROBE_SHARD_LINES + shard * FIELD_PROBE_LINE;
    FieldWords bank = FieldWords(header.bank);
    uint seenKind = FieldLiveWords(header.bank).word[line + FIELD_PROBE_KIND];
    uint lowestLevel = FieldLiveWords(header.bank).word[line + FIELD_PROBE_FLOOR];

    bool inRange = ordinal >= header.firstOrdinal && ordinal <= header.lastOrdinal;
    uint winner = fieldProbeImplWinner(bank, line, FIELD_FROM_LEADER(seenKind), type + lanes, inRange);
    bool accepted = inRange && winner == type + lanes;
    uvec4 sizes = type == FIELD_PROBE_FLOAT ? bits & 0x7fffffffu : bits;
    uint size = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
    bool finite = accepted && (type != FIELD_PROBE_FLOAT || size < 0x7f800000u);

    if (FIELD_COUNT(!finite || size == 0u) != 0u) {
        bool invalid = accepted && !finite;
        uint zeros = FIELD_COUNT(finite && size == 0u), outside = FIELD_COUNT(!inRange);
        uint nans = FIELD_COUNT(invalid && size > 0x7f800000u), infs = FIELD_COUNT(invalid && size == 0x7f800000u);
        uint mismatches = FIELD_COUNT(inRange && !accepted);
        if (FIELD_LEADS()) {
            fieldAdd64(bank, line + FIELD_PROBE_ZERO, zeros);
            fieldAdd64(bank, line + FIELD_PROBE_NAN, nans);
            fieldAdd64(bank, line + FIELD_PROBE_INF, infs);
            fieldAdd64(bank, line + FIELD_PROBE_OUTSIDE, outside);
            fieldAdd64(bank, line + FIELD_PROBE_MISMATCH, mismatches);
        }
        if (invalid && ~ordinal > bank.word[line + FIELD_PROBE_CULPRIT]) atomicMax(bank.word[line + FIELD_PROBE_CULPRIT], ~ordinal);
    }

    uint finites = FIELD_COUNT(finite), ticket = 0u;
    if (finites == 0u) return;
    if (FIELD_LEADS()) ticket = fieldAdd64(bank, line + FIELD_PROBE_FINITE, finites);
    fieldProbeImplExtremes(bank, line, type, bits.x, finite);
    if (lanes > 1u) fieldProbeImplExtremes(bank, line + 1u, type, bits.y, finite);
    if (lanes > 2u) fieldProbeImplExtremes(bank, line + 2u, type, bits.z, finite);
    if (lanes > 3u) fieldProbeImplExtremes(bank, line + 3u, type, bits.w, finite);

    if (FIELD_LEADS() && ticket % FIELD_PROBE_STRIDE + finites >= FIELD_PROBE_STRIDE) fieldProbeImplProgress(header);
    ticket = FIELD_FROM_LEADER(ticket);
    // Shard and ticket tell every call of a step apart, whoever makes it and however often.
    uint random = fieldScramble(fieldScramble(ticket + FIELD_COUNT_BEFORE(finite) + header.seed) + shard * 0x9e3779b9u);
    uint level = uint(31 - findMSB(random | 1u << 32u - FIELD_PROBE_LEVELS));
    if (!finite || level < lowestLevel) return;
    // In a step's first moments the floor rises fast, and a second look saves many atomics.
    if (level < fieldProbeImplFloor(header, ticket / (FIELD_PROBE_STRIDE / FIELD_PROBE_SHARDS))) {
        if (level < FieldLiveWords(header.bank).word[line + FIELD_PROBE_FLOOR]) return;
    }
    fieldProbeImplOffer(header, random, level, lanes, bits);
}
#endif

#define FIELD_PROBE_LOW FIELD_PASTE(FIELD_PROBE_NAME, _addressLow)
#define FIELD_PROBE_HIGH FIELD_PASTE(FIELD_PROBE_NAME, _addressHigh)
layout(constant_id = FIELD_PROBE_CONSTANT_ID) const uint FIELD_PROBE_LOW = 0u;
layout(constant_id = FIELD_PROBE_CONSTANT_ID + 1) const uint FIELD_PROBE_HIGH = 0u;

#define FIELD_PROBE_TAKES(T, type, lanes, bits) \
    void FIELD_PROBE_NAME(T v_) { fieldProbeImpl(uvec2(FIELD_PROBE_LOW, FIELD_PROBE_HIGH), type, lanes, bits); }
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
#undef FIELD_PROBE_TAKES
#undef FIELD_PROBE_LOW
#undef FIELD_PROBE_HIGH
#undef FIELD_PROBE_NAME
#undef FIELD_PROBE_CONSTANT_ID

#pragma field_epilogue
#if defined(GL_COMPUTE_SHADER) && !defined(FIELD_INDEX_GLSL)
#define FIELD_INDEX_GLSL
uint fieldIndex() {
    return gl_GlobalInvocationID.x + gl_NumWorkGroups.x * gl_WorkGroupSize.x
        * (gl_GlobalInvocationID.y + gl_NumWorkGroups.y * gl_WorkGroupSize.y * gl_GlobalInvocationID.z);
}
#endif
