// A Fieldstate probe: NAME(value) for float, int, uint and their vectors.
//
// To include this with your own tools, do so after the local size, and first define FIELD_PROBE_NAME (such as
// fieldProbe) and FIELD_PROBE_CONSTANT_ID (it takes that specialization constant and the next).
#include "field_lanes.glsl"

#ifndef FIELD_PROBE_GLSL
#define FIELD_PROBE_GLSL
#include "_layout.glsl"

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

#include "field_index.glsl"
