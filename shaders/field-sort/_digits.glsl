// What the passes of the sort share. It orders the keys by one digit of eight bits at a time, from the lowest:
// count_digits.comp counts each digit in each tile, sum_digits.comp adds those counts up, and the scatter moves the keys.
#include "_elements.glsl"

// Odd, so that threads which each read a run of shared memory use different banks.
const uint KEYS_A_THREAD = 19u;
const uint TILE_KEYS = KEYS_A_THREAD * THREADS;
// Thread d looks after digit d.
const uint DIGITS = THREADS;

layout(push_constant, std430) uniform Push {
    // Addresses, as SwiftShader crashes on a choice between two references.
    uvec2 keys;
    uvec2 sortedKeys;
    uvec2 values;
    uvec2 sortedValues;
    Quads table;        // a row for each digit, with a word for each tile and one more
    Count count;
    uint hasValues;
    uint rowQuads;
    uint kind;
    uint shift;         // of the digit
    uint isTableSummed; // with few tiles, sum_digits.comp is left out
} pc;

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

// A thread's striped share of a tile. With the thread in its address, every load has a constant offset.
layout(std430, buffer_reference, buffer_reference_align = 4) readonly buffer Stripes { uint at[TILE_KEYS]; };

Stripes stripesOf(uvec2 address, uint tile) {
    uint carry;
    uint low = uaddCarry(address.x, 4u * ((tile * TILE_KEYS) + gl_LocalInvocationIndex), carry);
    return Stripes(uvec2(low, address.y + carry));
}

// What lies past the end of the last tile is `filler`.
uint[KEYS_A_THREAD] loadStriped(uvec2 from, uint tile, uint keysInTile, uint filler) {
    Stripes stripes = stripesOf(from, tile);
    uint words[KEYS_A_THREAD];
    if (keysInTile == TILE_KEYS) {
        for (uint item = 0u; item < KEYS_A_THREAD; item++) words[item] = stripes.at[item * THREADS];
    } else {
        for (uint item = 0u; item < KEYS_A_THREAD; item++) {
            words[item] = stripedAt(item) < keysInTile ? stripes.at[item * THREADS] : filler;
        }
    }
    return words;
}

// The last tile is filled up with this. It has the highest digit in every place, and so stays at the tile's end.
uint greatestKey() {
    return pc.kind == INT ? ~SIGN_BIT : ~0u;
}

void replaceByDigits(inout uint keys[KEYS_A_THREAD]) {
    if (pc.kind == FLOAT) {
        for (uint item = 0u; item < KEYS_A_THREAD; item++) keys[item] = rankOfFloat(keys[item]);
    }
    for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        keys[item] = ((keys[item] >> pc.shift) ^ (flippedBits(pc.kind) >> pc.shift)) % DIGITS;
    }
}
