#version 450
// The second pass of a scan: each workgroup adds up the parts before its own, and then scans that, tile by tile.
#include "_parts.glsl"

// One scan serves the four rows of a tile.
#define TERM uvec4
#define ADD(earlier, later) add(earlier, later)
#include "_workgroup_scan.glsl"

uint sumOfEarlierParts(uint part) {
    uint own = 0u;
    for (uint earlier = gl_LocalInvocationIndex; earlier < part; earlier += THREADS) {
        own = add(own, pc.partResults.at[earlier].x);
    }
    uvec4 total;
    scanWorkgroup(uvec4(own), total);
    return total.x;
}

void storeQuad(uint quad, uint words, uvec4 value) {
    if ((4u * quad) + 4u <= words) {
        pc.target.at[quad] = value;
        return;
    }
    for (uint lane = 0u; lane < 3u; lane++) {
        if ((4u * quad) + lane < words) wordsOf(pc.target).at[(4u * quad) + lane] = value[lane];
    }
}

void main() {
    Division division = divide();
    uint part = gl_WorkGroupID.x;
    if (part >= division.parts) return;
    uint firstTile = part * division.tilesAPart;
    uint endTile = min(firstTile + division.tilesAPart, division.tiles);

    // The two are kept apart, so that a large float does not swallow one small row after another.
    uint beforePart = sumOfEarlierParts(part);
    uint beforeRow = 0u;
    for (uint tile = firstTile; tile < endTile; tile++) {
        uvec4 quads[ROWS] = loadTile(tile, division.words);
        uvec4 quadSums;
        for (uint row = 0u; row < ROWS; row++) {
            uvec4 quad = quads[row];
            uint ofTwo = add(quad.x, quad.y);
            uint ofThree = add(ofTwo, quad.z);
            quads[row] = uvec4(0u, quad.x, ofTwo, ofThree);
            quadSums[row] = add(ofThree, quad.w);
        }
        uvec4 rowSums;
        uvec4 beforeQuad = scanWorkgroup(quadSums, rowSums);
        for (uint row = 0u; row < ROWS; row++) {
            uvec4 withinPart = add(uvec4(add(beforeRow, beforeQuad[row])), quads[row]);
            storeQuad(quadAt(tile, row), division.words, add(uvec4(beforePart), withinPart));
            beforeRow = add(beforeRow, rowSums[row]);
        }
    }
}
