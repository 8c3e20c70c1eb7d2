#version 450
// After the sort, copies the points into cell order, and finds where each slice starts.
#include "_build.glsl"

// A search costs the same for any spread of points. Filling in from the keys would leave one thread a long empty gap.
uint countKeysBelow(uint slice, uint given) {
    uint below = 0u;
    for (uint stride = given == 0u ? 0u : 1u << findMSB(given); stride > 0u; stride /= 2u) {
        uint tried = min(below + stride, given);
        below = pc.keys.at[tried - 1u] < slice ? tried : below;
    }
    return below;
}

void main() {
    uint given = givenCount();
    for (uint rank = gl_GlobalInvocationID.x; rank < given; rank += threadCount()) {
        uvec4 point = loadPoint(pc.indices.at[rank]);
        vec3 position = uintBitsToFloat(point.xyz);
        if (all(fieldNeighbours_areFinite(position))) position = fieldNeighbours_settled(position);
        fieldNeighbours_coordinateOf(xs, rank) = position.x;
        fieldNeighbours_coordinateOf(ys, rank) = position.y;
        fieldNeighbours_coordinateOf(zs, rank) = position.z;
        if (pc.hasIndices != 0u) pc.indices.at[rank] = point.w;
    }

    uint sliceCount = fieldNeighbours_grid.sliceCount;
    for (uint slice = gl_GlobalInvocationID.x; slice <= sliceCount; slice += threadCount()) {
        uint start = countKeysBelow(slice, given);
        fieldNeighbours_grid.starts.at[slice] = start;
        if (slice == sliceCount) {
            fieldNeighbours_grid.count = start;
            fieldNeighbours_grid.given = given;
        }
    }
}
