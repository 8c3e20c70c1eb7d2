#version 450
// Gives each point the number of its slice, to be sorted by. A point that is not finite gets one past the last.
#include "_build.glsl"

void main() {
    uint given = givenCount();
    for (uint nth = gl_GlobalInvocationID.x; nth < given; nth += threadCount()) {
        uint index = pc.isOverPool != 0u ? min(pc.livingPlaces.at[nth], pc.most - 1u) : nth;
        vec3 position = uintBitsToFloat(loadPoint(index).xyz);
        uint key = fieldNeighbours_grid.sliceCount;
        if (all(fieldNeighbours_areFinite(position))) {
            vec3 coordinates = fieldNeighbours_coordinatesOf(fieldNeighbours_settled(position));
            key = fieldNeighbours_numberOf(fieldNeighbours_sliceAt(coordinates));
        }
        pc.keys.at[nth] = key;
        pc.indices.at[nth] = index;
    }
}
