// Fieldstate statistics: NAMERecord and NAMERecordVec4 take values, and NAMERead, NAMEQuantile, NAMECdf,
// NAMESmoothedMean and NAMESmoothedQuantile give the previous step's results.
//
// To include this with your own tools, do so after the local size, and first define FIELD_STATS_NAME (such as
// fieldStats) and FIELD_STATS_CONSTANT_ID (it takes that specialization constant and the next). Define
// FIELD_STATS_READER to leave recording out.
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
//
// Without maximal reconvergence, lanes that parted at a branch need not meet again. So a leader is chosen by the same
// ballot that counts its peers, and whoever takes a value from a leader must cope with its absence.
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define FIELD_FROM_ONE(v) subgroupBroadcastFirst(v)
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
#define FIELD_FROM_ONE(v) (v)
#define FIELD_LANES_WHERE(b) uvec4(b)
uvec2 fieldCountAndRank(uvec4 lanes) { return uvec2(lanes.x, 0u); }
#define FIELD_FROM_FIRST_OF(lanes, v) (v)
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

// Atomics on one cache line run one after another, so counters come in 2^bits copies. This picks the subgroup's.
uint fieldShard(uint ordinal, uint bits) { return FIELD_FROM_ONE((ordinal >> 5) * 0x9e3779b1u) >> (32u - bits); }

// Adds to the 64-bit counter in words `at` and `at + 1`.
void fieldAdd64(FieldWords words, uint at, uint amount) {
    if (amount == 0u) return;
    uint before = atomicAdd(words.word[at], amount);
    if (before + amount < before) atomicAdd(words.word[at + 1u], 1u);
}
#endif

#ifndef FIELD_STATS_GLSL
#define FIELD_STATS_GLSL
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
// Finds room in the pool for a partial: the values that one subgroup gives one channel in one call.
const uint FIELD_STATS_NO_ROOM = 0xffffffffu;

uint fieldStatsImplTake(FieldStatsPool pool, uint page, uint count) {
    uint at = fieldStatsImplPage(pool, page);
    uint before = atomicAdd(FieldWords(pool.tables).word[at + FIELD_STATS_FILL], count);
    if (before + count <= pool.pageRoom) return page * pool.pageRoom + before;
    if (before <= pool.pageRoom) FieldWords(pool.tables).word[at + FIELD_STATS_CLOSED] = before + 1u;
    // A closed page stays overfull, but its count must not run on until it wraps.
    else atomicAdd(FieldWords(pool.tables).word[at + FIELD_STATS_FILL], -count);
    return FIELD_STATS_NO_ROOM;
}

// Each channel and shard walks the pages from a home of its own, claiming free ones and passing those of others.
// Racing subgroups walk the same way and so share a page, and nobody ever waits.
uint fieldStatsImplReserve(FieldStatsPool pool, uint channel, uint shard, uint count) {
    FieldWords tables = FieldWords(pool.tables);
    uint line = fieldStatsImplLine(channel, shard), mask = pool.pageCount - 1u;
    uint beforeHome = shard * (pool.pageCount / FIELD_STATS_SHARDS) + channel * pool.channelSpacing - 1u;
    uint place = pool.channels == 1u ? fieldStatsImplTake(pool, shard, count) : FIELD_STATS_NO_ROOM;
    if (place != FIELD_STATS_NO_ROOM) return place;
    uint cursor = FieldLiveWords(pool.tables).word[line];
    if (cursor - 1u < pool.pageCount) place = fieldStatsImplTake(pool, beforeHome + cursor & mask, count);
    if (place != FIELD_STATS_NO_ROOM) return place;
    while (place == FIELD_STATS_NO_ROOM && ++cursor <= pool.pageCount) {
        uint page = beforeHome + cursor & mask;
        uint owner = atomicCompSwap(tables.word[fieldStatsImplPage(pool, page) + FIELD_STATS_OWNER], 0u, channel + 1u);
        if (owner == 0u || owner == channel + 1u) place = fieldStatsImplTake(pool, page, count);
        if (owner == 0u) tables.word[fieldStatsImplList(pool, channel) + atomicAdd(tables.word[fieldStatsImplListLength(channel)], 1u)] = page;
    }
    atomicMax(tables.word[line], min(cursor, pool.pageCount + 1u));
    return place;
}
// Records values. The lanes that name the same channel are peers, and write their values side by side as one partial.
// From the ballot that finds them to the one that counts their values there is no branch, at which they might part:
// `&&`, `||` and `?:` have plain variables on their right.
#ifdef GL_COMPUTE_SHADER
uvec4 fieldStatsImplPeers(uint channel) {
    uvec4 pending = subgroupBallot(true), peers = pending;
    if (subgroupBallot(channel != subgroupBroadcastFirst(channel)) == uvec4(0u)) return peers;
    do {
        // The first lane always joins, so the loop ends whatever the shuffle gives.
        uint first = fieldFirstLane(pending), firstChannel = subgroupShuffle(channel, first);
        bool isFirst = first == gl_SubgroupInvocationID, joins = channel == firstChannel || isFirst;
        uvec4 joined = subgroupBallot(joins);
        peers = mix(peers, joined, bvec4(joins));
        pending &= ~joined;
    } while (pending != uvec4(0u));
    return peers;
}
#else
uvec4 fieldStatsImplPeers(uint channel) { return uvec4(1u); }
#endif

// Read from the header at the start of a call, so that the leader does not wait for it later.
struct FieldStatsCall {
    FieldStatsPool pool;
    uvec2 counters;
    uint shard;
};

FieldStatsCall fieldStatsImplBegin(uvec2 address) {
    return FieldStatsCall(FieldStatsHeader(address).pool, FieldStatsHeader(address).counters, fieldShard(FIELD_ORDINAL(), 4u));
}

struct FieldStatsValue {
    // The channel, and how many of the peers' values are finite, invalid and zero.
    uvec4 partial;
    uint bits, rank;
    bool valid;
    // The extremes so far. They may be stale, which only costs an atomic that was not needed.
    uvec2 known;
};

FieldStatsValue fieldStatsImplWeigh(FieldStatsCall call, uvec4 peers, uint channel, float value) {
    uint size = floatBitsToUint(value) & 0x7fffffffu, bits = mix(floatBitsToUint(value), 0u, size == 0u);
    bool exists = channel < call.pool.channels, valid = size < 0x7f800000u && exists;
    channel = min(channel, call.pool.channels);
    uint line = fieldStatsImplLine(channel, call.shard);
    uvec2 known = uvec2(FieldWords(call.counters).word[line + FIELD_STATS_MIN], FieldWords(call.counters).word[line + FIELD_STATS_MAX]);
    uvec4 finite = peers & FIELD_LANES_WHERE(valid);
    uvec2 countAndRank = fieldCountAndRank(finite);
    uint invalid = fieldCountAndRank(peers).x - countAndRank.x;
    uint zeros = fieldCountAndRank(finite & FIELD_LANES_WHERE(size == 0u)).x;
    return FieldStatsValue(uvec4(channel, countAndRank.x, invalid, zeros), bits, countAndRank.y, valid, known);
}

// One of the peers does this for all: it counts the partial, and returns its place in the pool.
uint fieldStatsImplLead(FieldStatsCall call, uvec4 partial) {
    FieldWords counters = FieldWords(call.counters);
    uint channel = partial.x, count = partial.y, line = fieldStatsImplLine(channel, call.shard), place = FIELD_STATS_NO_ROOM;
    if (count != 0u) {
        place = fieldStatsImplReserve(call.pool, channel, call.shard, count);
        if (place == FIELD_STATS_NO_ROOM) {
            fieldAdd64(counters, line + FIELD_STATS_DROPPED_PARTIALS, 1u);
            fieldAdd64(counters, line + FIELD_STATS_DROPPED_VALUES, count);
            fieldAdd64(counters, fieldStatsImplLine(call.pool.channels, call.shard) + FIELD_STATS_DROPPED_VALUES, count);
        }
    }
    fieldAdd64(counters, line + FIELD_STATS_INVALID, partial.z);
    fieldAdd64(counters, line + FIELD_STATS_ZERO, partial.w);
    return place;
}

void fieldStatsImplKeep(FieldStatsCall call, FieldStatsValue value, uint place) {
    if (!value.valid) return;
    // A lane whose leader has not come back to it has an undefined place, which must not lead out of the pool.
    if (place <= call.pool.pageCount * call.pool.pageRoom - value.partial.y) FieldWords(call.pool.values).word[place + value.rank] = value.bits;
    uint key = fieldKey(value.bits), line = fieldStatsImplLine(value.partial.x, call.shard);
    if (~key > value.known.x) atomicMax(FieldWords(call.counters).word[line + FIELD_STATS_MIN], ~key);
    if (key > value.known.y) atomicMax(FieldWords(call.counters).word[line + FIELD_STATS_MAX], key);
}

void fieldStatsImplRecord(uvec2 address, uint channel, float value) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplBegin(address);
    uint place = FIELD_STATS_NO_ROOM;
    uvec4 peers = fieldStatsImplPeers(min(channel, call.pool.channels));
    FieldStatsValue weighed = fieldStatsImplWeigh(call, peers, channel, value);
    if (fieldCountAndRank(peers).y == 0u) place = fieldStatsImplLead(call, weighed.partial);
    fieldStatsImplKeep(call, weighed, FIELD_FROM_FIRST_OF(peers, place));
}

// Most of a call's time is its leader's wait for room, so the first four peers each lead one component.
void fieldStatsImplRecord4(uvec2 address, uint first, vec4 values) {
    if ((address.x | address.y) == 0u || FIELD_IS_HELPER()) return;
    FieldStatsCall call = fieldStatsImplBegin(address);
    first = min(first, call.pool.channels);
    uvec4 peers = fieldStatsImplPeers(first), places = uvec4(FIELD_STATS_NO_ROOM);
    FieldStatsValue x = fieldStatsImplWeigh(call, peers, first, values.x);
    FieldStatsValue y = fieldStatsImplWeigh(call, peers, first + 1u, values.y);
    FieldStatsValue z = fieldStatsImplWeigh(call, peers, first + 2u, values.z);
    FieldStatsValue w = fieldStatsImplWeigh(call, peers, first + 3u, values.w);
    uvec2 countAndRank = fieldCountAndRank(peers);
    bvec4 leads = bvec4(false);
    for (uint i = countAndRank.y; i < 4u; i += countAndRank.x) {
        bvec4 isThis = equal(uvec4(i), uvec4(0u, 1u, 2u, 3u));
        uvec4 partial = isThis.x ? x.partial : isThis.y ? y.partial : isThis.z ? z.partial : w.partial;
        places = mix(places, uvec4(fieldStatsImplLead(call, partial)), isThis);
        leads = mix(leads, bvec4(true), isThis);
    }
    places.x = FIELD_FROM_FIRST_OF(peers, places.x);
    places.y = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.y), places.y);
    places.z = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.z), places.z);
    places.w = FIELD_FROM_FIRST_OF(peers & FIELD_LANES_WHERE(leads.w), places.w);
    fieldStatsImplKeep(call, x, places.x);
    fieldStatsImplKeep(call, y, places.y);
    fieldStatsImplKeep(call, z, places.z);
    fieldStatsImplKeep(call, w, places.w);
}
// Reads a channel's sketch. src/digest.rs gives the same answers.
//
// The sketch has an entry for each target rank: (lowest, highest, below, upTo) says that the sorted values from
// index `below` to `upTo - 1` lie from `lowest` to `highest`. Everything between two known points is a straight line.
#ifndef FIELD_STATS_RESULTS
#define FIELD_STATS_RESULTS FieldWords
#endif

uvec4 fieldStatsImplEntry(FIELD_STATS_RESULTS results, uint at, uint index) {
    at += FIELD_STATS_SKETCH + 4u * index;
    return uvec4(results.word[at], results.word[at + 1u], results.word[at + 2u], results.word[at + 3u]);
}

// It never leaves a..b, and cannot overflow.
float fieldStatsImplBetween(float a, float b, float share) {
    precise float halfway = (0.5 * b - 0.5 * a) * share, between = a + halfway + halfway;
    return share >= 1.0 ? b : clamp(between, min(a, b), max(a, b));
}

// The line that ends within entry `index` or else at its start, as (first value, last value, first index, last index).
uvec4 fieldStatsImplLineAt(FIELD_STATS_RESULTS results, uint at, uint index, uvec4 entry, bool isWithin) {
    if (isWithin) return uvec4(entry.xyz, entry.w - 1u);
    if (index == 0u) return uvec4(results.word[at + FIELD_STATS_LEAST], entry.x, 0u, entry.z);
    uvec4 before = fieldStatsImplEntry(results, at, index - 1u);
    return uvec4(before.y, entry.x, before.w - 1u, entry.z);
}

float fieldStatsImplQuantile(FIELD_STATS_RESULTS results, uint at, uint targets, float q) {
    uint kept = results.word[at + FIELD_STATS_KEPT], index = 0u;
    if (kept == 0u || !(q > 0.0)) return uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]);
    if (q >= 1.0) return uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST]);
    float place = q * float(kept - 1u);
    for (uint stride = targets / 2u; stride != 0u; stride /= 2u) {
        if (float(results.word[at + FIELD_STATS_SKETCH + 4u * (index + stride) - 1u] - 1u) < place) index += stride;
    }
    uvec4 entry = fieldStatsImplEntry(results, at, index);
    uvec4 line = fieldStatsImplLineAt(results, at, index, entry, place >= float(entry.z));
    float share = (place - float(line.z)) / max(float(line.w - line.z), 1.0);
    return fieldStatsImplBetween(uintBitsToFloat(line.x), uintBitsToFloat(line.y), share);
}

float fieldStatsImplCdf(FIELD_STATS_RESULTS results, uint at, uint targets, float value) {
    uint kept = results.word[at + FIELD_STATS_KEPT], index = 0u;
    if (kept == 0u || !(value >= uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]))) return 0.0;
    if (value >= uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST])) return 1.0;
    for (uint stride = targets / 2u; stride != 0u; stride /= 2u) {
        if (uintBitsToFloat(results.word[at + FIELD_STATS_SKETCH + 4u * (index + stride) - 3u]) <= value) index += stride;
    }
    uvec4 entry = fieldStatsImplEntry(results, at, index);
    uvec4 line = fieldStatsImplLineAt(results, at, index, entry, value >= uintBitsToFloat(entry.x));
    // Scaled down, because a GPU may divide by more than 2^126 wrongly.
    vec2 ends = 0.125 * uintBitsToFloat(line.xy);
    float share = ends.y > ends.x ? max(0.125 * value - ends.x, 0.0) / (ends.y - ends.x) : 0.0;
    return float(min(line.z + 1u + uint(share * float(line.w - line.z)), line.w)) / float(kept);
}

// All zeros for a channel that is empty or out of range. Counts stop at 2^32 - 1.
struct FieldScalarStats {
    uint calls, finiteCount, invalidCount, nonZeroCount, droppedPartials;
    float min, max, mean, variance, standardDeviation, sum, sumSquares;
};

bool fieldStatsImplHas(uvec2 address, uint channel) {
    return (address.x | address.y) != 0u && channel < FieldStatsHeader(address).pool.channels;
}

uvec2 fieldStatsImplPlus(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }
uint fieldStatsImplNarrow(uvec2 count) { return count.y != 0u ? 0xffffffffu : count.x; }
uvec2 fieldStatsImplCounter(FieldWords results, uint at) {
    return uvec2(results.word[at + FIELD_STATS_OWN], results.word[at + FIELD_STATS_OWN + 1u]);
}

FieldScalarStats fieldStatsImplRead(uvec2 address, uint channel) {
    if (!fieldStatsImplHas(address, channel)) return FieldScalarStats(0u, 0u, 0u, 0u, 0u, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    FieldWords results = FieldWords(FieldStatsHeader(address).results);
    uint at = fieldStatsImplResult(FieldStatsHeader(address).targets, channel);
    uvec2 finite = fieldStatsImplPlus(uvec2(results.word[at + FIELD_STATS_KEPT], 0u), fieldStatsImplCounter(results, at + FIELD_STATS_DROPPED_VALUES));
    uvec2 invalid = fieldStatsImplCounter(results, at + FIELD_STATS_INVALID), zeros = fieldStatsImplCounter(results, at + FIELD_STATS_ZERO);
    float count = float(results.word[at + FIELD_STATS_KEPT]);
    float mean = uintBitsToFloat(results.word[at + FIELD_STATS_MEAN]), variance = uintBitsToFloat(results.word[at + FIELD_STATS_VARIANCE]);
    return FieldScalarStats(
        fieldStatsImplNarrow(fieldStatsImplPlus(finite, invalid)), fieldStatsImplNarrow(finite), fieldStatsImplNarrow(invalid),
        fieldStatsImplNarrow(fieldStatsImplPlus(fieldStatsImplPlus(finite, ~zeros), uvec2(1u, 0u))),
        fieldStatsImplNarrow(fieldStatsImplCounter(results, at + FIELD_STATS_DROPPED_PARTIALS)),
        uintBitsToFloat(results.word[at + FIELD_STATS_LEAST]), uintBitsToFloat(results.word[at + FIELD_STATS_GREATEST]),
        mean, variance, sqrt(variance), mean * count, (variance + mean * mean) * count);
}

float fieldStatsImplAsk(uvec2 address, uint channel, float argument, bool isCdf) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    uint at = fieldStatsImplResult(header.targets, channel);
    if (isCdf) return fieldStatsImplCdf(FieldWords(header.results), at, header.targets, argument);
    return fieldStatsImplQuantile(FieldWords(header.results), at, header.targets, argument);
}

void fieldStatsImplNote(FieldWords words, uint at, uint bits) {
    if (words.word[at] != bits) atomicExchange(words.word[at], bits);
}

// Asking only leaves a note of what the slot follows. The value moves between steps, so all who ask get the same.
float fieldStatsImplSmoothed(uvec2 address, uint slot, uint channel, float q, float halfLife) {
    if (!fieldStatsImplHas(address, channel)) return 0.0;
    FieldStatsHeader header = FieldStatsHeader(address);
    FieldWords results = FieldWords(header.results);
    uint at = fieldStatsImplResult(header.targets, channel);
    uint slotAt = fieldStatsImplResult(header.targets, header.pool.channels) + slot * FIELD_STATS_SLOT_WORDS;
    bool exists = slot < header.stateSlots;
    if (exists) {
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_CHANNEL, channel + 1u);
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_Q, floatBitsToUint(q));
        fieldStatsImplNote(results, slotAt + FIELD_STATS_ASKED_HALF_LIFE, floatBitsToUint(halfLife));
        if (results.word[slotAt + FIELD_STATS_HAS_VALUE] != 0u) return uintBitsToFloat(results.word[slotAt + FIELD_STATS_VALUE]);
    } else {
        fieldStatsImplNote(FieldWords(header.counters), fieldStatsImplLine(header.pool.channels, 0u) + FIELD_STATS_BAD_SLOT, 1u);
    }
    float now = q < 0.0 ? uintBitsToFloat(results.word[at + FIELD_STATS_MEAN]) : fieldStatsImplQuantile(results, at, header.targets, q);
    if (exists && results.word[at + FIELD_STATS_KEPT] != 0u) {
        fieldStatsImplNote(results, slotAt + FIELD_STATS_SEED, floatBitsToUint(now));
        fieldStatsImplNote(results, slotAt + FIELD_STATS_HAS_SEED, 1u);
    }
    return now;
}
#endif

#define FIELD_STATS_OWN_NAME(suffix) FIELD_PASTE(FIELD_STATS_NAME, suffix)
layout(constant_id = FIELD_STATS_CONSTANT_ID) const uint FIELD_STATS_OWN_NAME(_addressLow) = 0u;
layout(constant_id = FIELD_STATS_CONSTANT_ID + 1) const uint FIELD_STATS_OWN_NAME(_addressHigh) = 0u;
#define FIELD_STATS_ADDRESS uvec2(FIELD_STATS_OWN_NAME(_addressLow), FIELD_STATS_OWN_NAME(_addressHigh))

#ifndef FIELD_STATS_READER
// Every value passes through here, so that reflection can count the calls.
float FIELD_STATS_OWN_NAME(_value)(float value) { return value; }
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

FieldScalarStats FIELD_STATS_OWN_NAME(Read)(uint channel) { return fieldStatsImplRead(FIELD_STATS_ADDRESS, channel); }
float FIELD_STATS_OWN_NAME(Quantile)(uint channel, float q) { return fieldStatsImplAsk(FIELD_STATS_ADDRESS, channel, q, false); }
float FIELD_STATS_OWN_NAME(Cdf)(uint channel, float value) { return fieldStatsImplAsk(FIELD_STATS_ADDRESS, channel, value, true); }
float FIELD_STATS_OWN_NAME(SmoothedMean)(uint slot, uint channel, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_ADDRESS, slot, channel, FIELD_STATS_Q_OF_MEAN, halfLife);
}
float FIELD_STATS_OWN_NAME(SmoothedQuantile)(uint slot, uint channel, float q, float halfLife) {
    return fieldStatsImplSmoothed(FIELD_STATS_ADDRESS, slot, channel, q > 0.0 ? q : 0.0, halfLife);
}
#undef FIELD_STATS_ADDRESS
#undef FIELD_STATS_OWN_NAME
#undef FIELD_STATS_NAME
#undef FIELD_STATS_CONSTANT_ID
#undef FIELD_STATS_READER

#pragma field_epilogue
#if defined(GL_COMPUTE_SHADER) && !defined(FIELD_INDEX_GLSL)
#define FIELD_INDEX_GLSL
uint fieldIndex() {
    return gl_GlobalInvocationID.x + gl_NumWorkGroups.x * gl_WorkGroupSize.x
        * (gl_GlobalInvocationID.y + gl_NumWorkGroups.y * gl_WorkGroupSize.y * gl_GlobalInvocationID.z);
}
#endif
