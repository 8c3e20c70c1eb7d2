#version 450
// Lists the living and the free places in order, which keeps a pass over the living as coalesced as it can be.
#extension GL_GOOGLE_include_directive : require
#include "pool.glsl"
#include "_blocks.glsl"
#include "_shapes.glsl"

shared uint masks[BLOCK_WORDS];
shared uint bornEarlier;

uvec2 blockCounts(uint block) {
    uint at = blockAt(block);
    return uvec2(fieldPool_memory.words[at], fieldPool_memory.words[at + 1u]);
}

uvec2 add64(uvec2 total, uint count) {
    uint low = total.x + count;
    return uvec2(low, total.y + uint(low < count));
}

void main() {
    uint i = gl_LocalInvocationIndex;
    uint block = gl_WorkGroupID.x;
    uint capacity = fieldPoolCapacity();

    // Each group adds up the blocks before its own, which costs less than another pass would.
    uint mask = fieldPool_memory.words[fieldPool_maskAt(fieldPool_ALIVE, gl_GlobalInvocationID.x)];
    uvec2 earlier = uvec2(0u);
    for (uint other = i; other < block; other += BLOCK_WORDS) earlier += blockCounts(other);
    masks[i] = mask;
    if (i == 0u) bornEarlier = 0u;
    scan(uvec2(earlier.x, bitCount(mask)));
    uint aliveEarlier = sums[BLOCK_WORDS - 1u].x;

    // Neighbouring invocations take neighbouring places, so that the stores coalesce too.
    for (uint local = i; local < BLOCK_WORDS * 32u; local += BLOCK_WORDS) {
        uint place = block * BLOCK_WORDS * 32u + local;
        uint fromHereUp = masks[local / 32u] >> (local % 32u);
        uint aliveBelow = aliveEarlier + sums[local / 32u].y - uint(bitCount(fromHereUp));
        uint at = (fromHereUp & 1u) != 0u ? aliveBelow : capacity - 1u - (place - aliveBelow);
        if (place < capacity) fieldPool_memory.words[at] = place;
    }

    if (block + 1u < gl_NumWorkGroups.x) return;
    atomicAdd(bornEarlier, earlier.y);
    barrier();
    uint alive = aliveEarlier + sums[BLOCK_WORDS - 1u].y;
    if (i < 16u) writeArguments(i, alive);
    if (i == 0u) {
        uint born = bornEarlier + blockCounts(block).y;
        fieldPool_memory.births = add64(fieldPool_memory.births, born);
        fieldPool_memory.deaths = add64(fieldPool_memory.deaths, fieldPool_memory.alive + born - alive);
        uvec2 refused = fieldPool_memory.refusedInStep;
        fieldPool_memory.refused = add64(fieldPool_memory.refused, refused.x) + uvec2(0u, refused.y);
        fieldPool_memory.refusedInStep = uvec2(0u);
        fieldPool_memory.alive = alive;
        fieldPool_memory.tickets = 0u;
    }
}
