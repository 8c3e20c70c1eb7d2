// What the two passes around the sort share: the points that the grid is built from.
#define fieldNeighbours_ACCESS
#include "neighbours.glsl"

layout(local_size_x = 256) in;

layout(std430, buffer_reference, buffer_reference_align = 4) readonly buffer SourceWords { uint at[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) readonly buffer SourceQuad { uvec4 words; };

layout(push_constant, std430) uniform Push {
    uvec2 source;                 // the address of the first position
    SourceWords livingCount;      // these two can be read even with no pool, as some drivers run every load
    SourceWords livingPlaces;
    fieldNeighbours_Words keys;   // the number of each point's slice
    fieldNeighbours_Words indices;
    uint most;
    uint isOverPool;
    uint strideBytes;
    uint isInQuads;               // whether each position starts 16 aligned bytes, which one load can fetch
    uint hasIndices;              // whether the last word of those is the index, as in a saved grid
} pc;

uint givenCount() {
    return pc.isOverPool != 0u ? min(pc.livingCount.at[0], pc.most) : pc.most;
}

uint threadCount() {
    return gl_NumWorkGroups.x * gl_WorkGroupSize.x;
}

// The source may be longer than the 4 GiB that an index into an array is sure to reach.
uvec2 addressOf(uint index) {
    uvec2 offset;
    umulExtended(index, pc.strideBytes, offset.y, offset.x);
    uint carry;
    uint low = uaddCarry(pc.source.x, offset.x, carry);
    return uvec2(low, pc.source.y + offset.y + carry);
}

// The bits of a point's position as it was given, and its index.
uvec4 loadPoint(uint index) {
    bool isPlane = fieldNeighbours_grid.isPlane != 0u;
    uvec4 point = uvec4(0u);
    if (pc.isInQuads != 0u) {
        point = SourceQuad(addressOf(index)).words;
    } else {
        SourceWords words = SourceWords(addressOf(index));
        point.xy = uvec2(words.at[0], words.at[1]);
        if (!isPlane) point.z = words.at[2];
    }
    return uvec4(point.xy, isPlane ? 0u : point.z, pc.hasIndices != 0u ? point.w : index);
}
