// How much of a buffer lies behind a pointer whose buffer is not known from the code alone.
//
// A reach is a uvec4: the bytes to the end of the buffer in xy, what to call the buffer in z, and the pointer's offset
// in w. Zeros say that it points nowhere.

const uint MISALIGNED = 1u;

// The quads of an entry in the table of live buffers, which is sorted by address.
const uint ENTRY_RANGE = 0u; // the address in xy, and the bytes in zw
const uint ENTRY_NAME = 1u;
const uint ENTRY_QUADS = 2u;

// The entry that the last search found. Most shaders stay in one buffer.
uvec4 fieldGuardLastRange = uvec4(0u);
uint fieldGuardLastName = 0u;

uvec2 fieldGuardMinus(uvec2 a, uvec2 b) {
    return uvec2(a.x - b.x, a.y - b.y - uint(a.x < b.x));
}

bool fieldGuardIsLess(uvec2 a, uvec2 b) {
    return (a.y == b.y) ? (a.x < b.x) : (a.y < b.y);
}

// The reach within this buffer if the pointer is in it, and otherwise `elsewhere`.
uvec4 fieldGuardReachIn(
    const uvec2 pointer, const uvec2 start, const uvec2 bytes, const uint name,
    const uvec4 elsewhere
) {
    uvec2 offset = fieldGuardMinus(pointer, start);
    bool isInside = fieldGuardIsLess(offset, bytes) || offset == uvec2(0u);
    return mix(elsewhere, uvec4(fieldGuardMinus(bytes, offset), name, offset.x), bvec4(isInside));
}

uvec4 fieldGuardReachInLast(uvec2 pointer) {
    return fieldGuardReachIn(pointer, fieldGuardLastRange.xy, fieldGuardLastRange.zw, fieldGuardLastName, uvec4(0u));
}

uvec4 fieldGuardReachInAny(const uvec2 address, const uvec2 pointer) {
    if (fieldGuardReachInLast(pointer).xy == uvec2(0u)) {
        FieldGuardState state = FieldGuardState(address);
        FieldGuardQuads table = state.liveBuffers;
        // The first entry is of no bytes at address 0, so every pointer has one at or below it.
        uint below = 0u, above = state.liveBufferCount;
        while (above - below > 1u) {
            uint middle = (below + above) / 2u;
            bool isAbove = fieldGuardIsLess(pointer, table.quad[(middle * ENTRY_QUADS) + ENTRY_RANGE].xy);
            above = isAbove ? middle : above;
            below = isAbove ? below : middle;
        }
        fieldGuardLastRange = table.quad[(below * ENTRY_QUADS) + ENTRY_RANGE];
        fieldGuardLastName = table.quad[(below * ENTRY_QUADS) + ENTRY_NAME].x;
    }
    return fieldGuardReachInLast(pointer);
}

// Some devices are lost to a load that is not aligned, so such a pointer reaches nothing.
uvec4 fieldGuardAligned(const uvec4 reach, const uvec2 pointer, const uint offset, const uint alignment) {
    bool isMisaligned = ((pointer.x + offset) % alignment) != 0u && reach.xy != uvec2(0u);
    return mix(reach, uvec4(0u, 0u, MISALIGNED, 0u), bvec4(isMisaligned));
}

// The whole elements in reach of an array that starts at `offset`. `most` of them fit into 4 GiB.
uint fieldGuardLength(const uvec4 reach, const uint offset, const uint stride, const uint most) {
    uint elements = (max(reach.x, offset) - offset) / stride;
    return (reach.y != 0u) ? most : min(elements, most);
}
