// The shapes of the indirect commands in use: for a dispatch, the invocations in a group; for a draw, DRAW plus
// the vertices of a body.
layout(push_constant, std430) uniform Push {
    uint shapes[16];
} pc;

const uint DRAW = 0x80000000u;

void writeArguments(uint slot, uint alive) {
    uint shape = pc.shapes[slot];
    uint size = max(shape & ~DRAW, 1u);
    fieldPool_memory.arguments[slot] =
        shape >= DRAW ? uvec4(alive * size, 1u, 0u, 0u) : uvec4((alive + size - 1u) / size, 1u, 1u, 0u);
}
