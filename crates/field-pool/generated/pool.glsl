// A population of at most fieldPoolCapacity() bodies. Each has a place, which indexes your own buffers, and an
// id: uvec2(place, generation). Births and deaths take effect when the step ends.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

#ifndef fieldPool_CONSTANT_ID_LOW
#define fieldPool_CONSTANT_ID_LOW 0
#define fieldPool_CONSTANT_ID_HIGH 1
#endif
layout(constant_id = fieldPool_CONSTANT_ID_LOW) const uint fieldPool_addressLow = 0u;
layout(constant_id = fieldPool_CONSTANT_ID_HIGH) const uint fieldPool_addressHigh = 0u;

layout(std430, buffer_reference, buffer_reference_align = 16) buffer fieldPool_Memory {
    uint capacity;
    uint alive;
    uvec2 births;
    uvec2 deaths;
    uvec2 refused;
    // A cache line of its own, so that births do not slow the readers of `alive`.
    layout(offset = 128) uint tickets;
    uvec2 refusedInStep;
    layout(offset = 256) uvec4 arguments[16];
    // One after another:
    // - the order: living places from the lowest up, then free places from the highest down;
    // - each place's generation, which is odd from a birth until the end of the step of that body's death;
    // - three masks of a bit a place: alive, born in this step, and killed in this step;
    // - for each block of 4,096 places, how many are alive and how many were just born.
    uint words[];
};

#define fieldPool_memory fieldPool_Memory(uvec2(fieldPool_addressLow, fieldPool_addressHigh))

const uint fieldPool_ALIVE = 0u;
const uint fieldPool_BORN = 1u;
const uint fieldPool_KILLED = 2u;

uint fieldPool_generationAt(uint place) {
    return fieldPool_memory.capacity + place;
}

// Masks are padded to whole blocks.
uint fieldPool_maskAt(uint mask, uint word) {
    uint capacity = fieldPool_memory.capacity;
    return 2u * capacity + mask * ((capacity + 4095u) / 4096u * 128u) + word;
}

// True for the one call that sets the bit. Every birth and death goes through here.
bool fieldPool_mark(uint mask, uint place) {
    uint bit = 1u << (place % 32u);
    return (atomicOr(fieldPool_memory.words[fieldPool_maskAt(mask, place / 32u)], bit) & bit) == 0u;
}

void fieldPool_refuse(uint count) {
    uint before = atomicAdd(fieldPool_memory.refusedInStep.x, count);
    if (before + count < before) atomicAdd(fieldPool_memory.refusedInStep.y, 1u);
}

#pragma field_public
// The id that a refused birth gets. It is never alive.
const uvec2 fieldPoolNobody = uvec2(0xFFFFFFFFu, 0u);

uint fieldPoolCapacity() {
    return fieldPool_memory.capacity;
}

// How many are alive.
uint fieldPoolCount() {
    return fieldPool_memory.alive;
}

// The place of the n-th of the living, for n below the count. It rises with n.
uint fieldPoolPlace(uint n) {
    // A guard trusts this code, so no n may lead outside the pool.
    return fieldPool_memory.words[min(n, fieldPoolCapacity() - 1u)];
}

// The id of the body in a place. For a place with no living body, it is an id that is not alive.
uvec2 fieldPoolId(uint place) {
    if (place >= fieldPoolCapacity()) return fieldPoolNobody;
    uint generation = fieldPool_memory.words[fieldPool_generationAt(place)];
    uint alive = fieldPool_memory.words[fieldPool_maskAt(fieldPool_ALIVE, place / 32u)];
    return (alive >> (place % 32u) & 1u) != 0u ? uvec2(place, generation) : fieldPoolNobody;
}

// False once the body has died, even if another now has its place.
bool fieldPoolIsAlive(uvec2 id) {
    return id != fieldPoolNobody && fieldPoolId(id.x) == id;
}

// True for the one call that kills the body. Later calls, and calls with an old id, do nothing.
bool fieldPoolKill(uvec2 id) {
    if (id.x >= fieldPoolCapacity() || id.y % 2u == 0u) return false;
    if (fieldPool_memory.words[fieldPool_generationAt(id.x)] != id.y) return false;
    return fieldPool_mark(fieldPool_KILLED, id.x);
}

// Asks for the n-th lowest free place. The result does not depend on the order in which invocations run, as long
// as no two births of a step have the same n. False if there is no such place, or it is taken.
bool fieldPoolSpawnNth(uint n, out uvec2 id) {
    uint capacity = fieldPoolCapacity();
    if (n < capacity - fieldPoolCount()) {
        uint place = fieldPool_memory.words[capacity - 1u - n];
        if (fieldPool_mark(fieldPool_BORN, place)) {
            id = uvec2(place, ++fieldPool_memory.words[fieldPool_generationAt(place)]);
            return true;
        }
    }
    fieldPool_refuse(1u);
    id = fieldPoolNobody;
    return false;
}

// Asks for any free place: first come, first served. False if the pool is full.
bool fieldPoolSpawn(out uvec2 id) {
    // From the highest place down, so that these meet the numbered births only when no place is left.
    uint ticket = atomicAdd(fieldPool_memory.tickets, 1u);
    uint free = fieldPoolCapacity() - fieldPoolCount();
    return fieldPoolSpawnNth(ticket < free ? free - 1u - ticket : free, id);
}
#pragma field_private
