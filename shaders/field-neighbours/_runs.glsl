// Which points a query has to test. They lie in the nine rows of cells around its origin, and of each row only in the
// slices that its sphere reaches. Those are one run of ranks, or two if they come round along x.
// Layers, rows and runs are all taken in the order of their ranks.

// The square of the radius, in radii, with room for rounding.
const float fieldNeighbours_REACH2 = 1.0001;
const float fieldNeighbours_OUT_OF_REACH = 2.0;

// Three cells in a line along y or z.
struct fieldNeighbours_Line {
    vec3 away2;     // the squares of their distances from the origin, in radii
    ivec3 offsets;  // what each adds to the number of a slice
};

struct fieldNeighbours_Surroundings {
    float x;
    fieldNeighbours_Line rows;
    fieldNeighbours_Line layers;
};

// Ranks from `first` up to `end`.
struct fieldNeighbours_Run {
    uint first;
    uint end;
    bool isFollowed; // by a second in the same row
};

fieldNeighbours_Line fieldNeighbours_lineAround(float coordinate, int side, int wrap, float slack, float radiiACell, int stride) {
    int home = min(int(coordinate), side - 1);
    ivec3 cells = home + ivec3(-1, 0, 1);
    // A cell before the first goes last: it comes round to the end, or else it does not exist.
    if (home == 0) cells = cells.yzx;
    else if (home + 1 == wrap) cells = cells.zxy;

    vec3 away = max(max(vec3(cells) - coordinate, coordinate - vec3(cells + 1)) - slack, 0.0) * radiiACell;
    cells += wrap * (ivec3(lessThan(cells, ivec3(0))) - ivec3(equal(cells, ivec3(side))));
    bvec3 exist = lessThan(uvec3(cells), uvec3(side));
    return fieldNeighbours_Line(mix(vec3(fieldNeighbours_OUT_OF_REACH), away * away, exist), cells * stride);
}

fieldNeighbours_Surroundings fieldNeighbours_surroundingsOf(vec3 origin) {
    vec3 at = fieldNeighbours_coordinatesOf(origin);
    ivec3 side = fieldNeighbours_grid.side;
    ivec3 wrap = fieldNeighbours_grid.wrap;
    vec3 slack = fieldNeighbours_grid.slack;
    vec2 radiiACell = fieldNeighbours_grid.radiiACell;
    return fieldNeighbours_Surroundings(
        at.x,
        fieldNeighbours_lineAround(at.y, side.y, wrap.y, slack.y, radiiACell.x, side.x),
        fieldNeighbours_lineAround(at.z, side.z, wrap.z, slack.z, radiiACell.y, side.x * side.y));
}

// Brings the next cell to the front. An index would take the line out of registers.
void fieldNeighbours_turn(inout fieldNeighbours_Line line) {
    line = fieldNeighbours_Line(line.away2.yzx, line.offsets.yzx);
}

// A run of the row and the layer that are at the front.
fieldNeighbours_Run fieldNeighbours_runOf(fieldNeighbours_Surroundings around, bool isSecond) {
    int side = fieldNeighbours_grid.side.x;
    int wrap = fieldNeighbours_grid.wrap.x;
    float halfChord2 = fieldNeighbours_REACH2 - around.layers.away2.x - around.rows.away2.x;
    if (!(halfChord2 > 0.0)) return fieldNeighbours_Run(0u, 0u, false);

    float reach = (sqrt(halfChord2) * fieldNeighbours_grid.slicesARadius) + fieldNeighbours_grid.slack.x;
    ivec2 slices = ivec2(floor(around.x + vec2(-reach, reach))) + ivec2(0, 1);
    int firstTurn = slices.y > side ? -wrap : 0;
    int secondTurn = slices.x < 0 ? wrap : 0;
    slices = clamp(slices + (isSecond ? secondTurn : firstTurn), 0, side);
    uvec2 numbers = uvec2(around.layers.offsets.x + around.rows.offsets.x + slices);
    return fieldNeighbours_Run(fieldNeighbours_startOf(numbers.x), fieldNeighbours_startOf(numbers.y), !isSecond && firstTurn != secondTurn);
}
