#version 450
// Helpers for a compute shader: which invocation this is, and whether another one has touched the same memory.
//
// Each cell of memory has a shadow word, which is zero at the start of a dispatch and then holds the last visit. From
// its lowest bit up, a visit has the number of the access, the invocation, and how many barriers that had passed.
#include "_state.glsl"

layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

// The low bits of a shadow's address are the base-2 logarithm of a cell's bytes.
const uint CELL_SHIFT_MASK = 0xffu;

// What an access does, which is its number modulo TOUCHES. src/plan.rs says the same.
const uint PEEK = 0u; // a read that atomics may disturb
const uint READ = 1u;
const uint ATOMIC = 2u;
const uint WRITE = 3u;
const uint TOUCHES = 4u;

// How this dispatch lays out a visit. src/shadows.rs packs it into one parameter.
struct VisitFormat {
    uint accessBits;
    uint invocationBits;
    uint lanes; // invocations that may order each other with subgroup barriers; 1 if the shader has none
};

struct Visit {
    uint access; // 0 if there has been no visit
    uint invocation;
    uint barriers;
};

// The last visits by others that this invocation's own have pushed out of a shadow, and that its next visit to the
// same cell may race with. Each has the shadow in xy, the cell in z and the visit in w.
uvec4 fieldGuardDisplaced0 = uvec4(0u);
uvec4 fieldGuardDisplaced1 = uvec4(0u);
uvec4 fieldGuardDisplaced2 = uvec4(0u);
uvec4 fieldGuardDisplaced3 = uvec4(0u);
uint fieldGuardBarriers = 0u;

uint fieldGuardFlattened(const uvec3 position, const uvec3 size) {
    return position.x + (size.x * (position.y + (size.y * position.z)));
}

uint fieldGuardInvocation() {
    return fieldGuardFlattened(gl_GlobalInvocationID, gl_NumWorkGroups * gl_WorkGroupSize);
}

uint fieldGuardWorkgroup() {
    return fieldGuardFlattened(gl_WorkGroupID, gl_NumWorkGroups);
}

void fieldGuardPassBarrier() {
    fieldGuardBarriers++;
}

VisitFormat fieldGuardVisitFormat(uint parameter) {
    return VisitFormat(parameter & 0xffu, (parameter >> 8) & 0xffu, parameter >> 16);
}

uint fieldGuardBarrierBits(VisitFormat format) {
    return 32u - format.accessBits - format.invocationBits;
}

// A count of barriers stays here once it gets here.
uint fieldGuardMostBarriers(VisitFormat format) {
    return (1u << fieldGuardBarrierBits(format)) - 1u;
}

uint fieldGuardPacked(VisitFormat format, Visit visit) {
    return (((visit.barriers << format.invocationBits) | visit.invocation) << format.accessBits) | visit.access;
}

Visit fieldGuardUnpacked(VisitFormat format, uint word) {
    uint rest = word >> format.accessBits;
    uint access = word & ((1u << format.accessBits) - 1u);
    return Visit(access, rest & ((1u << format.invocationBits) - 1u), rest >> format.invocationBits);
}

bool fieldGuardConflict(Visit one, Visit other) {
    uint weaker = min(one.access % TOUCHES, other.access % TOUCHES);
    uint stronger = max(one.access % TOUCHES, other.access % TOUCHES);
    return stronger == WRITE || (stronger == ATOMIC && weaker == READ);
}

// Whether `earlier` is another invocation's, with nothing known to order it before `mine`.
bool fieldGuardIsConcurrent(VisitFormat format, Visit mine, Visit earlier) {
    if (earlier.access == 0u || earlier.invocation == mine.invocation) return false;
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
    uint row = earlier.invocation / size.x;
    uvec3 position = uvec3(earlier.invocation % size.x, row % size.y, row / size.y);
    if (position / gl_WorkGroupSize != gl_WorkGroupID) return true;

    uint localIndex = fieldGuardFlattened(position % gl_WorkGroupSize, gl_WorkGroupSize);
    bool sharesSubgroup = (localIndex / format.lanes) == (gl_LocalInvocationIndex / format.lanes);
    bool hasLostCount = fieldGuardBarriers != 0u && mine.barriers == fieldGuardMostBarriers(format);
    return earlier.barriers == mine.barriers && !hasLostCount && !sharesSubgroup;
}

uint fieldGuardDisplacedFrom(uvec3 cell) {
    uint word = (fieldGuardDisplaced3.xyz == cell) ? fieldGuardDisplaced3.w : 0u;
    word = (fieldGuardDisplaced2.xyz == cell) ? fieldGuardDisplaced2.w : word;
    word = (fieldGuardDisplaced1.xyz == cell) ? fieldGuardDisplaced1.w : word;
    return (fieldGuardDisplaced0.xyz == cell) ? fieldGuardDisplaced0.w : word;
}

void fieldGuardDisplace(uvec3 cell, uint word) {
    fieldGuardDisplaced3 = fieldGuardDisplaced2;
    fieldGuardDisplaced2 = fieldGuardDisplaced1;
    fieldGuardDisplaced1 = fieldGuardDisplaced0;
    fieldGuardDisplaced0 = uvec4(cell, word);
}

// Visits the cell of the byte at `offset`. Returns the access and the invocation that this races with, or zeros.
uvec2 fieldGuardVisit(const uvec2 shadow, const uint packedFormat, const uint offset, const uint access) {
    VisitFormat format = fieldGuardVisitFormat(packedFormat);
    Visit mine = Visit(access, fieldGuardInvocation(), min(fieldGuardBarriers, fieldGuardMostBarriers(format)));
    if (shadow == uvec2(0u) || (mine.invocation >> format.invocationBits) != 0u) return uvec2(0u);

    FieldGuardWords words = FieldGuardWords(uvec2(shadow.x & ~CELL_SHIFT_MASK, shadow.y));
    uvec3 cell = uvec3(shadow, offset >> (shadow.x & CELL_SHIFT_MASK));
    uint word = atomicExchange(words.word[cell.z], fieldGuardPacked(format, mine));
    Visit earlier = fieldGuardUnpacked(format, word);
    bool isConcurrent = fieldGuardIsConcurrent(format, mine, earlier);
    if (isConcurrent && fieldGuardConflict(mine, earlier)) return uvec2(earlier.access, earlier.invocation);

    bool followsOwn = earlier.access != 0u && earlier.invocation == mine.invocation && earlier.barriers == mine.barriers;
    if (followsOwn && (earlier.access % TOUCHES) == WRITE && (access % TOUCHES) != WRITE) {
        // Reading what it wrote itself must not hide the write from others.
        atomicExchange(words.word[cell.z], word);
    }
    Visit displaced = fieldGuardUnpacked(format, fieldGuardDisplacedFrom(cell));
    if (isConcurrent) fieldGuardDisplace(cell, word);
    bool isRace = fieldGuardConflict(mine, displaced) && fieldGuardIsConcurrent(format, mine, displaced);
    return isRace ? uvec2(displaced.access, displaced.invocation) : uvec2(0u);
}

// The same for an access that may span several cells.
uvec2 fieldGuardVisitAll(
    const uvec2 shadow, const uint packedFormat, const uint offset, const uint access,
    const uint bytes
) {
    if (shadow == uvec2(0u)) return uvec2(0u);
    uint shift = shadow.x & CELL_SHIFT_MASK;
    uvec2 rival = uvec2(0u);
    for (uint cell = offset >> shift; cell <= ((offset + bytes - 1u) >> shift); cell++) {
        uvec2 found = fieldGuardVisit(shadow, packedFormat, cell << shift, access);
        rival = (rival.x == 0u) ? found : rival;
    }
    return rival;
}

// glslang leaves out what is never called.
void main() {
    fieldGuardPassBarrier();
    fieldGuardVisitAll(uvec2(0u), 0u, fieldGuardWorkgroup(), 0u, 0u);
}
