// A query first tests all the points around it, and notes those that are close enough. If each call searched for one
// neighbour, every lane of a subgroup would wait each time for the one that had furthest to go.

// Each of the nine rows of cells around a position is one run of slices, or two if they come round along x. The runs are
// numbered so that their ranks rise.
const uint fieldNeighbours_RUNS_A_ROW = 2u;
const uint fieldNeighbours_NO_RUN = 9u * fieldNeighbours_RUNS_A_ROW;
const uint fieldNeighbours_BATCH_POINTS = 32u;
// This many batches hold the neighbours of a query that has some 500.
const uint fieldNeighbours_MOST_NOTES = 64u;
// The square of the radius, in radii, with room for rounding.
const float fieldNeighbours_REACH2 = 1.0001;

// The batches of the invocation's newest query, each as its `end` and its mask. A query that has
// more, or has lost them to a newer one, tests its points as it goes, which is slower and gives the same.
uvec2 fieldNeighbours_notes[fieldNeighbours_MOST_NOTES];
uint fieldNeighbours_newestQuery = 0u;

struct fieldNeighbours_Run {
    uint first;
    uint end;
    uint nextRun;
};

// These are precise, so that the test and the caller get the same bits, and two points agree about each other.
vec3 fieldNeighbours_difference(vec3 origin, vec3 position) {
    precise vec3 difference = position - origin;
    return difference;
}

vec3 fieldNeighbours_nearestImage(vec3 difference) {
    vec3 period = fieldNeighbours_grid.period;
    precise vec3 turns = roundEven(difference * fieldNeighbours_grid.inversePeriod);
    precise vec3 offset = fma(-turns, period, difference);
    return mix(difference, offset, greaterThan(period, vec3(0.0)));
}

float fieldNeighbours_squared(vec3 offset) {
    precise float square = fma(offset.z, offset.z, fma(offset.y, offset.y, offset.x * offset.x));
    return square;
}

uint fieldNeighbours_startOf(uint slice) {
    return fieldNeighbours_grid.starts.at[min(slice, fieldNeighbours_grid.sliceCount)];
}

// The ranks of those slices of a row that the sphere around `coordinates` reaches.
fieldNeighbours_Run fieldNeighbours_runOf(uint run, vec3 coordinates) {
    ivec3 side = fieldNeighbours_grid.side;
    ivec3 wrap = fieldNeighbours_grid.wrap;
    vec3 slack = fieldNeighbours_grid.slack;
    uint row = run / fieldNeighbours_RUNS_A_ROW;
    bool isSecond = (run % fieldNeighbours_RUNS_A_ROW) != 0u;

    // Of three cells in a line, one that comes round changes from the first to the last, or from the last to the first.
    ivec2 home = fieldNeighbours_sliceAt(coordinates).yz;
    ivec2 lowest = home - 1;
    lowest += ivec2(lessThan(lowest, ivec2(0))) * sign(wrap.yz) + 2 * ivec2(equal(home + 1, wrap.yz));
    ivec2 cell = lowest + ivec2(row % 3u, row / 3u);
    cell -= 3 * ivec2(greaterThan(cell, home + 1));

    vec2 cellsAway = max(vec2(cell) - coordinates.yz, coordinates.yz - vec2(cell + 1));
    vec2 radiiAway = max(cellsAway - slack.yz, 0.0) * fieldNeighbours_grid.radiiACell;
    float halfChord2 = fieldNeighbours_REACH2 - dot(radiiAway, radiiAway);
    cell += mix(ivec2(0), wrap.yz, lessThan(cell, ivec2(0))) - mix(ivec2(0), wrap.yz, greaterThanEqual(cell, side.yz));
    bool isReached = halfChord2 > 0.0 && all(lessThan(uvec2(cell), uvec2(side.yz)));

    float reach = (sqrt(max(halfChord2, 0.0)) * fieldNeighbours_grid.slicesARadius) + slack.x;
    ivec2 slices = ivec2(floor(coordinates.x + vec2(-reach, reach))) + ivec2(0, 1);
    int firstTurn = slices.y > side.x ? -wrap.x : 0;
    int secondTurn = slices.x < 0 ? wrap.x : 0;
    slices = clamp(slices + (isSecond ? secondTurn : firstTurn), 0, side.x);

    uvec2 numbers = isReached ? fieldNeighbours_numberOf(ivec3(0, cell)) + uvec2(slices) : uvec2(0u);
    uint nextRun = (firstTurn != secondTurn) ? run + 1u : (row + 1u) * fieldNeighbours_RUNS_A_ROW;
    return fieldNeighbours_Run(fieldNeighbours_startOf(numbers.x), fieldNeighbours_startOf(numbers.y), nextRun);
}

// Tests the first batch of what is left of a run, and takes that off it. The mask has a bit for each neighbour, and its
// lowest stands for the batch's last point.
uint fieldNeighbours_testBatch(vec3 origin, inout fieldNeighbours_Run run) {
    float radiusSquared = fieldNeighbours_grid.radiusSquared;
    bool isPeriodic = fieldNeighbours_grid.isPeriodic != 0u;
    uint quad = run.first / 4u;
    uint end = min(run.end, (4u * quad) + fieldNeighbours_BATCH_POINTS);

    uint mask = 0u;
    [[dont_unroll]] do {
        mat3x4 positions = fieldNeighbours_quadAt(quad);
        vec3 offsets[4];
        [[unroll]] for (int k = 0; k < 4; k++) {
            offsets[k] = fieldNeighbours_difference(origin, vec3(positions[0][k], positions[1][k], positions[2][k]));
        }
        if (isPeriodic) {
            [[unroll]] for (int k = 0; k < 4; k++) offsets[k] = fieldNeighbours_nearestImage(offsets[k]);
        }
        [[unroll]] for (int k = 0; k < 4; k++) {
            // Shifting a sign in is one instruction, and a comparison would be three.
            precise float excess = fieldNeighbours_squared(offsets[k]) - radiusSquared;
            mask = (mask << 1) | (floatBitsToUint(excess) >> 31);
        }
        quad++;
    } while (4u * quad < end);

    mask = bitfieldExtract(mask, int((4u * quad) - end), int(end - run.first));
    run.first = end;
    return mask;
}

FieldNeighbourWalk fieldNeighbours_startWalk(vec3 position) {
    if (fieldNeighbours_grid.isPlane != 0u) position.z = 0.0;
    bool isFinite = all(fieldNeighbours_areFinite(position));
    vec3 origin = fieldNeighbours_settled(isFinite ? position : vec3(0.0));
    vec3 coordinates = fieldNeighbours_coordinatesOf(origin);
    uint firstRun = fieldNeighbours_grid.firstRun;
    uint endRun = isFinite ? fieldNeighbours_grid.endRun : 0u;

    // All lanes finish one run before any starts the next, which keeps their loads close together.
    uint noted = 0u;
    [[dont_unroll]] for (uint number = firstRun; number < endRun;) {
        fieldNeighbours_Run run = fieldNeighbours_runOf(number, coordinates);
        [[dont_unroll]] while (run.first < run.end && noted < fieldNeighbours_MOST_NOTES) {
            uint mask = fieldNeighbours_testBatch(origin, run);
            fieldNeighbours_notes[noted] = uvec2(run.first, mask);
            noted += min(mask, 1u);
        }
        number = run.nextRun;
    }
    uint run = noted == fieldNeighbours_MOST_NOTES ? firstRun : fieldNeighbours_NO_RUN;
    return FieldNeighbourWalk(origin, 0u, 0u, ++fieldNeighbours_newestQuery, 0u, noted, run);
}

// Without notes, finds the first batch after the walk's own that has a neighbour.
void fieldNeighbours_searchOn(inout FieldNeighbourWalk walk) {
    vec3 coordinates = fieldNeighbours_coordinatesOf(walk.origin);
    [[dont_unroll]] while (walk.mask == 0u && walk.run < fieldNeighbours_grid.endRun) {
        fieldNeighbours_Run run = fieldNeighbours_runOf(walk.run, coordinates);
        run.first = max(run.first, walk.end);
        [[dont_unroll]] while (walk.mask == 0u && run.first < run.end) {
            walk.mask = fieldNeighbours_testBatch(walk.origin, run);
            walk.end = run.first;
        }
        if (run.first >= run.end) walk.run = run.nextRun;
    }
}

// The walk has been in the user's hands, and may be that of another grid, so no index in it is trusted.
void fieldNeighbours_nextBatch(inout FieldNeighbourWalk walk) {
    bool hasNotes = walk.taken < walk.noted;
    if (hasNotes && walk.query == fieldNeighbours_newestQuery) {
        uvec2 note = fieldNeighbours_notes[walk.taken % fieldNeighbours_MOST_NOTES];
        walk.taken++;
        walk.end = note.x;
        walk.mask = note.y;
    } else if (hasNotes || walk.run < fieldNeighbours_NO_RUN) {
        walk.run = hasNotes ? fieldNeighbours_grid.firstRun : walk.run;
        walk.noted = 0u;
        fieldNeighbours_searchOn(walk);
    }
}
