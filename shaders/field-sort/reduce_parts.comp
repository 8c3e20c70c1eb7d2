#version 450
// The first pass of a scan or a reduction: each workgroup reduces its part.
#include "_reduction.glsl"

void main() {
    Division division = divide();
    uint part = gl_WorkGroupID.x;
    if (part >= division.parts) return;
    uint firstTile = part * division.tilesAPart;
    uint endTile = min(firstTile + division.tilesAPart, division.tiles);

    // Backwards, so that a scan's second pass starts with what is still in the cache.
    uvec4 result = uvec4(pc.identity);
    for (uint tile = endTile; tile > firstTile; tile--) {
        uvec4 quads[ROWS] = loadTile(tile - 1u, division.words);
        for (uint row = 1u; row < ROWS; row++) quads[0] = combine(quads[0], quads[row]);
        result = combine(result, quads[0]);
    }
    result = combineWorkgroup(result);
    if (gl_LocalInvocationIndex == 0u) pc.partResults.at[part] = foldLanes(result);
}
