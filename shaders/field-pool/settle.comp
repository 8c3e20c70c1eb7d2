#version 450
// Applies a step's births and deaths to the mask of the living, and counts each block.
#extension GL_GOOGLE_include_directive : require
#include "pool.glsl"
#include "_blocks.glsl"

void main() {
    uint word = gl_GlobalInvocationID.x;
    uint aliveAt = fieldPool_maskAt(fieldPool_ALIVE, word);
    uint bornAt = fieldPool_maskAt(fieldPool_BORN, word);
    uint killedAt = fieldPool_maskAt(fieldPool_KILLED, word);

    uint born = fieldPool_memory.words[bornAt];
    uint killed = fieldPool_memory.words[killedAt];
    uint alive = (fieldPool_memory.words[aliveAt] | born) & ~killed;
    fieldPool_memory.words[aliveAt] = alive;
    fieldPool_memory.words[bornAt] = 0u;
    fieldPool_memory.words[killedAt] = 0u;

    // Nothing races here. An atomic whose result is unused just spares the wait for a load.
    uint generations = fieldPool_generationAt(word * 32u);
    for (; killed != 0u; killed &= killed - 1u) {
        atomicAdd(fieldPool_memory.words[generations + uint(findLSB(killed))], 1u);
    }

    uint at = blockAt(gl_WorkGroupID.x);
    scan(uvec2(bitCount(alive), bitCount(born)));
    if (gl_LocalInvocationIndex < 2u) {
        fieldPool_memory.words[at + gl_LocalInvocationIndex] = sums[BLOCK_WORDS - 1u][gl_LocalInvocationIndex];
    }
}
