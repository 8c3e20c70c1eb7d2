// What the passes of the sort share. It orders the keys by one digit of eight bits at a time, from the lowest:
// count_digits.comp counts each digit in each tile, sum_digits.comp adds those counts up, and the scatter moves the keys.
#include "_elements.glsl"

// Odd, so that threads which each read a run of shared memory use different banks. Under 16, so that a thread's count
// of its own keys fits a nibble.
const uint KEYS_A_THREAD = 15u;
const uint TILE_KEYS = KEYS_A_THREAD * THREADS;
// Thread d looks after digit d.
const uint DIGITS = THREADS;

layout(push_constant, std430) uniform Push {
    Words keys;
    Words sortedKeys;
    Words values;       // no address if there are none
    Words sortedValues;
    Quads table;        // a row for each digit, with a word for each tile and one more
    uvec2 countAddress;
    uint most;
    uint rowQuads;
    uint kind;
    uint shift;         // of the digit
    uint isTableSummed; // with few tiles, sum_digits.comp is left out
} pc;

uint digitOf(uint key) {
    return (rankOf(key, pc.kind) >> pc.shift) % DIGITS;
}

uint tableWordAt(uint digit, uint tile) {
    return (4u * digit * pc.rowQuads) + tile;
}

// Four counts from a digit's row, with zeros for the tiles from `endTile` on.
uvec4 countsBefore(uint endTile, uvec4 counts, uint quad) {
    return mix(uvec4(0u), counts, lessThan((4u * quad) + uvec4(0u, 1u, 2u, 3u), uvec4(endTile)));
}

uint sumOfLanes(uvec4 quad) {
    return quad.x + quad.y + quad.z + quad.w;
}

// A thread's share of a tile when neighbouring threads take neighbouring words, as suits the device's memory.
uint stripedAt(uint item) {
    return (item * THREADS) + gl_LocalInvocationIndex;
}

// Past the end of the last tile, its last word is loaded again. With no branch, all the loads are under way at once.
uint[KEYS_A_THREAD] loadStriped(Words from, uint tile, uint keysInTile) {
    uint words[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        words[item] = from.at[(tile * TILE_KEYS) + min(stripedAt(item), keysInTile - 1u)];
    }
    return words;
}
