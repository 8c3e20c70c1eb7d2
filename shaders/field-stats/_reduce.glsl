// What the two dispatches of the reduce pass share. Each row of workgroups has one channel.
#include "field_unroll.glsl"
layout(local_size_x = 256) in;
const uint THREADS = 256u;
#include "field_lanes.glsl"
#include "_layout.glsl"

layout(std430, buffer_reference, buffer_reference_align = 4) coherent buffer SharedWords { uint word[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 quad[]; };

layout(std430, push_constant) uniform Push {
    FieldStatsPool pool;
    uvec2 counters, results, scratch, snapshot;
    uint targets, stateSlots;
    // How often a workgroup looks for the next round before it leaves. With 0, it does one share of one round.
    uint patience;
    bool followsCount;
} pc;

#define t gl_LocalInvocationIndex
// The channel goes along x, so that every row's first workgroup starts early.
#define CHANNEL gl_WorkGroupID.x
#define SHARES gl_NumWorkGroups.y

// Each channel's scratch: the sums' limbs and the count, the shares of this round that are done, the round that is
// open (or 0), the shares claimed in each round, and the bins.
const uint LIMBS = 14u, ARRIVED = 16u, OPEN_ROUND = 32u, CLAIMS = 64u, SCRATCH_BINS = 96u;
const uint BINS = 4096u, BINS_EACH = BINS / THREADS;
uint scratchAt() { return CHANNEL * (SCRATCH_BINS + BINS); }

shared uint bins[BINS];

void clearBins() {
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) bins[i * THREADS + t] = 0u;
}

void addBinsToRow() {
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) {
        uint count = bins[i * THREADS + t];
        if (count != 0u) atomicAdd(SharedWords(pc.scratch).word[scratchAt() + SCRATCH_BINS + i * THREADS + t], count);
    }
}

// A tile is four values for each thread. Whole ones fill the list from its start, and the others from its end.
const uint TILE = 4u * THREADS;
#ifdef FOR_CPU
const uint TILES_AT_ONCE = 1u;
#else
const uint TILES_AT_ONCE = 4u;
#endif
shared uvec2 tiles[THREADS];
shared uint wholeTiles, otherTiles, tileValues;

uint pagesOfChannel() {
    return pc.pool.channels == 1u ? FIELD_STATS_SHARDS : FieldWords(pc.pool.tables).word[fieldStatsImplListLength(CHANNEL)];
}

uint pageOfChannel(uint index) {
    return pc.pool.channels == 1u ? index : FieldWords(pc.pool.tables).word[fieldStatsImplList(pc.pool, CHANNEL) + index];
}

uint tilesOf(uint pages) { return pages * ((pc.pool.pageRoom + TILE - 1u) / TILE); }

// Lists a tile for each thread: `first`, and every SHARES-th after it.
void listTiles(uint first, uint pages) {
    uint tile = first + t * SHARES, page = 0u, start = 0u, values = 0u;
    if (tile < tilesOf(pages)) {
        page = pageOfChannel(tile % pages);
        start = tile / pages * TILE;
        values = fieldStatsImplPageValues(pc.pool, page);
    }
    barrier();
    if (t == 0u) wholeTiles = otherTiles = tileValues = 0u;
    barrier();
    if (start < values) {
        uint held = min(values - start, TILE);
        tiles[held == TILE ? atomicAdd(wholeTiles, 1u) : THREADS - 1u - atomicAdd(otherTiles, 1u)] = uvec2((page * pc.pool.pageRoom + start) / 4u, held);
        atomicAdd(tileValues, held);
    }
    barrier();
}

// Each dispatch has its own.
void countFour(uvec4 bits, bvec4 valid);

void countTiles() {
    Quads values = Quads(pc.pool.values);
    // The next tiles load while these are counted.
    uint whole = wholeTiles;
    uvec4 ahead[TILES_AT_ONCE];
    [[unroll]] for (uint i = 0u; i < TILES_AT_ONCE; i++) if (i < whole) ahead[i] = values.quad[tiles[i].x + t];
    for (uint next = 0u; next < whole; next += TILES_AT_ONCE) {
        uvec4 bits[TILES_AT_ONCE] = ahead;
        [[unroll]] for (uint i = 0u; i < TILES_AT_ONCE; i++) {
            if (next + TILES_AT_ONCE + i < whole) ahead[i] = values.quad[tiles[next + TILES_AT_ONCE + i].x + t];
        }
        [[unroll]] for (uint i = 0u; i < TILES_AT_ONCE; i++) if (next + i < whole) countFour(bits[i], bvec4(true));
    }
    for (uint next = THREADS - otherTiles; next < THREADS; next++) {
        bvec4 valid = lessThan(4u * t + uvec4(0u, 1u, 2u, 3u), uvec4(tiles[next].y));
        if (valid.x) countFour(values.quad[tiles[next].x + t], valid);
    }
}
