// The shapes of the indirect commands in use: for a dispatch, the invocations in a group; for a draw, DRAW plus
// the vertices of a body.
layout(push_constant, std430) uniform Push {
    uvec4 shapes[4];
} pc;

const uint DRAW = 0x80000000u;

// Vulkan allows an index into a push-constant array only if all invocations use the same one.
uint shapeOf(uint slot) {
    bvec4 isOddRow = bvec4((slot & 4u) != 0u);
    uvec4 low = mix(pc.shapes[0], pc.shapes[1], isOddRow);
    uvec4 high = mix(pc.shapes[2], pc.shapes[3], isOddRow);
    uvec4 row = mix(low, high, bvec4(slot >= 8u));
    return row[slot % 4u];
}

void writeArguments(uint slot, uint alive) {
    uint shape = shapeOf(slot);
    uint size = max(shape & ~DRAW, 1u);
    fieldPool_memory.arguments[slot] =
        shape >= DRAW ? uvec4(alive * size, 1u, 0u, 0u) : uvec4((alive + size - 1u) / size, 1u, 1u, 0u);
}
