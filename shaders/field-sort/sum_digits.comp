#version 450
// Each workgroup replaces one digit's counts by their exclusive sums. The word after the last tile gets the total.
#include "_digits.glsl"

#define TERM uint
#define ADD(earlier, later) (earlier + later)
#include "_workgroup_scan.glsl"

void main() {
    uint tiles = divideUp(valueOf(pc.count), TILE_KEYS);
    uint quads = divideUp(tiles + 1u, 4u);
    uint row = gl_WorkGroupID.x * pc.rowQuads;

    uint carried = 0u;
    for (uint first = 0u; first < quads; first += THREADS) {
        uint quad = first + gl_LocalInvocationIndex;
        uvec4 counts = quad < quads ? countsBefore(tiles, pc.table.at[row + quad], quad) : uvec4(0u);
        uint total;
        uint before = carried + scanWorkgroup(sumOfLanes(counts), total);
        uvec4 withinQuad = uvec4(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
        if (quad < quads) pc.table.at[row + quad] = before + withinQuad;
        carried += total;
    }
}
