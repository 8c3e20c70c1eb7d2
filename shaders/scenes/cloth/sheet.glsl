// The sheet is COLUMNS by ROWS points, stored row by row.

#include "room.glsl"

const float WIDTH = 2.0;
const float LINK = WIDTH / float(COLUMNS - 1);
const float DROP_HEIGHT = 0.9;

bool isInSheet(ivec2 knot) {
    return knot.x >= 0 && knot.y >= 0 && knot.x < COLUMNS && knot.y < ROWS;
}

int indexOf(ivec2 knot) {
    return (knot.y * COLUMNS) + knot.x;
}

// Where a point lies before the fall.
vec3 startOf(ivec2 knot) {
    vec2 fromMiddle = LINK * (vec2(knot) - (0.5 * vec2(COLUMNS - 1, ROWS - 1)));
    return vec3(fromMiddle.x, DROP_HEIGHT, fromMiddle.y);
}
