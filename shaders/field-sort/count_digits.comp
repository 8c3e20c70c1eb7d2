#version 450
// Each workgroup counts the digits of one tile, and writes them as a column of the table.
#include "_digits.glsl"

shared uint counts[DIGITS];

void main() {
    uint count = valueOf(pc.count);
    // Backwards, so that it starts with what the last scatter left in the cache, and ends with what the next needs.
    uint tile = gl_NumWorkGroups.x - 1u - gl_WorkGroupID.x;
    if (tile * TILE_KEYS >= count) return;
    uint keysInTile = min(count - (tile * TILE_KEYS), TILE_KEYS);
    uint digit = gl_LocalInvocationIndex;

    uint digits[KEYS_A_THREAD] = loadStriped(pc.keys, tile, keysInTile, greatestKey());
    replaceByDigits(digits);
    counts[digit] = 0u;
    barrier();
    for (uint item = 0u; item < KEYS_A_THREAD; item++) atomicAdd(counts[digits[item]], 1u);
    barrier();
    uint fillers = digit == DIGITS - 1u ? TILE_KEYS - keysInTile : 0u;
    wordsOf(pc.table).at[tableWordAt(digit, tile)] = counts[digit] - fillers;
}
