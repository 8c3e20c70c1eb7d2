// How a scan and a reduction divide their words. Each workgroup has one part, which is a run of whole tiles.
// The division depends only on the count, so floats are always added in the same order.
#include "_elements.glsl"

// A tile is a few rows, and each thread has one quad of four words in each row.
const uint ROWS = 4u;
const uint TILE_QUADS = ROWS * THREADS;
const uint TILE_WORDS = 4u * TILE_QUADS;
const uint MOST_PARTS = 1024u;

const uint SUM = 0u;
const uint MIN = 1u;
const uint MAX = 2u;

layout(push_constant, std430) uniform Push {
    Quads source;
    Quads target;
    Quads partResults;
    Count count;    // of elements
    uint lanes;     // words in an element: 1, 2 or 4
    uint kind;
    uint operation;
    uint identity;  // the bits of the result of no elements
} pc;

struct Division {
    uint words;
    uint tiles;
    uint tilesAPart;
    uint parts;
};

Division divide() {
    uint words = valueOf(pc.count) * pc.lanes;
    uint tiles = divideUp(words, TILE_WORDS);
    uint tilesAPart = max(divideUp(tiles, MOST_PARTS), 1u);
    return Division(words, tiles, tilesAPart, divideUp(tiles, tilesAPart));
}

uint quadAt(uint tile, uint row) {
    return (tile * TILE_QUADS) + (row * THREADS) + gl_LocalInvocationIndex;
}

// Words past the count are never touched, and stand as the identity.
uvec4 loadQuad(uint quad, uint words) {
    if ((4u * quad) + 4u <= words) return pc.source.at[quad];
    uvec4 loaded = uvec4(pc.identity);
    for (uint lane = 0u; lane < 3u; lane++) {
        if ((4u * quad) + lane < words) loaded[lane] = wordsOf(pc.source).at[(4u * quad) + lane];
    }
    return loaded;
}

// All of a thread's loads are under way at once, unless the tile is the last.
uvec4[ROWS] loadTile(uint tile, uint words) {
    uvec4 quads[ROWS];
    if ((tile + 1u) * TILE_WORDS <= words) {
        for (uint row = 0u; row < ROWS; row++) quads[row] = pc.source.at[quadAt(tile, row)];
    } else {
        for (uint row = 0u; row < ROWS; row++) quads[row] = loadQuad(quadAt(tile, row), words);
    }
    return quads;
}

uvec4 add(uvec4 earlier, uvec4 later) {
    precise vec4 sum = uintBitsToFloat(earlier) + uintBitsToFloat(later);
    return pc.kind == FLOAT ? floatBitsToUint(sum) : earlier + later;
}

uint add(uint earlier, uint later) {
    return add(uvec4(earlier), uvec4(later)).x;
}
