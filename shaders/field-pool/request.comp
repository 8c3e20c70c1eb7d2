#version 450
// Carries out a part of what the CPU asked for.
#extension GL_GOOGLE_include_directive : require
#include "pool.glsl"

layout(local_size_x = 128) in;

layout(std430, buffer_reference, buffer_reference_align = 4) buffer Words {
    uint at[];
};

const uint KILL = 0u;
const uint SPAWN = 1u;
const uint REFUSE = 2u;
const uint WRITE = 3u;

layout(push_constant, std430) uniform Push {
    Words scratch; // KILL: the ids. SPAWN: gets the ids. WRITE: the words to write.
    Words target;  // WRITE: a buffer with an element for each place.
    uint action;
    uint count;
    uint firstBirth;
    uint firstWord; // WRITE: how far into the first birth's element the scratch starts.
    uint elementWords;
} pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    if (pc.action == KILL) {
        fieldPoolKill(uvec2(pc.scratch.at[2u * i], pc.scratch.at[2u * i + 1u]));
    } else if (pc.action == SPAWN) {
        uvec2 id;
        fieldPoolSpawnNth(pc.firstBirth + i, id);
        pc.scratch.at[2u * i] = id.x;
        pc.scratch.at[2u * i + 1u] = id.y;
    } else if (pc.action == REFUSE) {
        if (i == 0u) fieldPool_refuse(pc.count);
    } else if (pc.action == WRITE) {
        uint birth = pc.firstBirth + (pc.firstWord + i) / pc.elementWords;
        uint capacity = fieldPoolCapacity();
        if (birth >= capacity - fieldPoolCount()) return;
        // The target may be larger than the 4 GiB that an index can reach.
        uvec2 offset;
        umulExtended(fieldPool_memory.words[capacity - 1u - birth], 4u * pc.elementWords, offset.y, offset.x);
        uvec2 address = uvec2(pc.target);
        uint carry;
        address.x = uaddCarry(address.x, offset.x, carry);
        address.y += offset.y + carry;
        Words(address).at[(pc.firstWord + i) % pc.elementWords] = pc.scratch.at[i];
    }
}
