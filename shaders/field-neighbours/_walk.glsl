// A query tests many points at once, and queues those that are close enough. If each call searched for one neighbour,
// every lane of a subgroup would wait each time for the one that had furthest to go.

// The nine rows of cells around a position each have two runs. The second is for slices that come round along x.
const uint fieldNeighbours_RUNS_A_ROW = 2u;
const uint fieldNeighbours_BATCH = 32u;
const uint fieldNeighbours_LOADS_AT_ONCE = 4u;
// The square of the radius, in radii, with room for rounding.
const float fieldNeighbours_REACH2 = 1.0001;

// These three are precise, so that the test and the caller get the same bits, and two points agree about each other.
vec3 fieldNeighbours_difference(vec3 origin, uvec4 point) {
    precise vec3 difference = uintBitsToFloat(point.xyz) - origin;
    return difference;
}

vec3 fieldNeighbours_nearestImage(vec3 difference) {
    precise vec3 turns = roundEven(difference * fieldNeighbours_grid.inversePeriod);
    precise vec3 offset = fma(-turns, fieldNeighbours_grid.period, difference);
    return offset;
}

float fieldNeighbours_squared(vec3 offset) {
    precise float square = fma(offset.z, offset.z, fma(offset.y, offset.y, offset.x * offset.x));
    return square;
}

FieldNeighbourWalk fieldNeighbours_startWalk(vec3 position) {
    if (fieldNeighbours_grid.isPlane != 0u) position.z = 0.0;
    bool isFinite = all(fieldNeighbours_areFinite(position));
    FieldNeighbourWalk walk;
    walk.origin = fieldNeighbours_settled(isFinite ? position : vec3(0.0));
    walk.run = isFinite ? fieldNeighbours_grid.firstRun : fieldNeighbours_grid.endRun;
    walk.next = 0u;
    walk.end = 0u;
    walk.queued = 0u;
    [[unroll]] for (int slot = 0; slot < FIELD_NEIGHBOUR_QUEUE; slot++) {
        walk.batchStarts[slot] = 0u;
        walk.batchMasks[slot] = 0u;
    }
    return walk;
}

uint fieldNeighbours_startOf(uint slice) {
    return fieldNeighbours_grid.starts.at[min(slice, fieldNeighbours_grid.sliceCount)];
}

// Looks up the points of the next run: those slices of a row that the sphere around the origin reaches.
void fieldNeighbours_openRun(inout FieldNeighbourWalk walk, vec3 coordinates) {
    ivec3 side = fieldNeighbours_grid.side;
    ivec3 wrap = fieldNeighbours_grid.wrap;
    vec3 slack = fieldNeighbours_grid.slack;
    uint row = walk.run / fieldNeighbours_RUNS_A_ROW;
    bool isSecond = (walk.run % fieldNeighbours_RUNS_A_ROW) != 0u;

    ivec2 home = fieldNeighbours_sliceAt(coordinates).yz;
    ivec2 cell = home + ivec2(row % 3u, row / 3u) - 1;
    vec2 cellsAway = max(vec2(cell) - coordinates.yz, coordinates.yz - vec2(cell + 1));
    vec2 radiiAway = max(cellsAway - slack.yz, 0.0) * fieldNeighbours_grid.radiiACell;
    float chord2 = fieldNeighbours_REACH2 - dot(radiiAway, radiiAway);
    cell += mix(ivec2(0), wrap.yz, lessThan(cell, ivec2(0))) - mix(ivec2(0), wrap.yz, greaterThanEqual(cell, side.yz));
    bool isReached = chord2 > 0.0 && all(lessThan(uvec2(cell), uvec2(side.yz)));

    float reach = (sqrt(max(chord2, 0.0)) * fieldNeighbours_grid.slicesARadius) + slack.x;
    ivec2 slices = ivec2(floor(coordinates.x + vec2(-reach, reach))) + ivec2(0, 1);
    int turn = slices.x < 0 ? wrap.x : (slices.y > side.x ? -wrap.x : 0);
    slices = clamp(slices + (isSecond ? turn : 0), 0, side.x);
    walk.run += (isSecond || turn != 0) ? 1u : fieldNeighbours_RUNS_A_ROW;
    if (isReached) {
        uint rowStart = fieldNeighbours_numberOf(ivec3(0, cell));
        walk.next = fieldNeighbours_startOf(rowStart + uint(slices.x));
        walk.end = fieldNeighbours_startOf(rowStart + uint(slices.y));
    }
}

// A bit for each of `count` points from rank `first` on, which is set if the point is a neighbour.
uint fieldNeighbours_testBatch(vec3 origin, uint first, uint count) {
    float radiusSquared = fieldNeighbours_grid.radiusSquared;
    bool isPeriodic = fieldNeighbours_grid.isPeriodic != 0u;
    uint mask = 0u;
    [[dont_unroll]] for (uint tested = 0u; tested < count; tested += fieldNeighbours_LOADS_AT_ONCE) {
        vec3 offsets[fieldNeighbours_LOADS_AT_ONCE];
        [[unroll]] for (uint k = 0u; k < fieldNeighbours_LOADS_AT_ONCE; k++) {
            offsets[k] = fieldNeighbours_difference(origin, fieldNeighbours_grid.points[first + tested + k]);
        }
        if (isPeriodic) {
            [[unroll]] for (uint k = 0u; k < fieldNeighbours_LOADS_AT_ONCE; k++) {
                offsets[k] = fieldNeighbours_nearestImage(offsets[k]);
            }
        }
        uint bits = 0u;
        [[unroll]] for (uint k = 0u; k < fieldNeighbours_LOADS_AT_ONCE; k++) {
            bits |= fieldNeighbours_squared(offsets[k]) < radiusSquared ? 1u << k : 0u;
        }
        mask |= bits << tested;
    }
    return bitfieldExtract(mask, 0, int(count));
}

bool fieldNeighbours_hasUntested(FieldNeighbourWalk walk, uint endRun) {
    return walk.next < walk.end || walk.run < endRun;
}

void fieldNeighbours_fill(inout FieldNeighbourWalk walk, uint endRun) {
    vec3 coordinates = fieldNeighbours_coordinatesOf(walk.origin);
    while (walk.queued < uint(FIELD_NEIGHBOUR_QUEUE) && fieldNeighbours_hasUntested(walk, endRun)) {
        if (walk.next >= walk.end) fieldNeighbours_openRun(walk, coordinates);
        // The walk has been in the user's hands, and may be that of another grid.
        walk.end = min(walk.end, fieldNeighbours_grid.capacity);
        uint first = min(walk.next, walk.end);
        uint count = min(walk.end - first, fieldNeighbours_BATCH);
        uint mask = fieldNeighbours_testBatch(walk.origin, first, count);
        walk.next = first + count;
        // Constant indices keep the queue in registers.
        [[unroll]] for (int slot = 0; slot < FIELD_NEIGHBOUR_QUEUE; slot++) {
            bool isFree = uint(slot) == walk.queued;
            walk.batchStarts[slot] = isFree ? first : walk.batchStarts[slot];
            walk.batchMasks[slot] = isFree ? mask : walk.batchMasks[slot];
        }
        walk.queued += mask != 0u ? 1u : 0u;
    }
}

// When one lane has to test more points, the others do so too, since they would only wait for it. That changes when
// their neighbours are found, and never their order.
void fieldNeighbours_fillIfEmpty(inout FieldNeighbourWalk walk) {
    uint endRun = fieldNeighbours_grid.endRun;
    bool mustFill = walk.queued == 0u && fieldNeighbours_hasUntested(walk, endRun);
#ifdef GL_COMPUTE_SHADER
    mustFill = subgroupAny(mustFill);
#endif
    if (mustFill) fieldNeighbours_fill(walk, endRun);
}

// The queue is not empty.
uint fieldNeighbours_takeRank(inout FieldNeighbourWalk walk) {
    uint mask = walk.batchMasks[0];
    uint rank = walk.batchStarts[0] + uint(findLSB(mask));
    walk.batchMasks[0] = mask & (mask - 1u);
    if (walk.batchMasks[0] == 0u) {
        [[unroll]] for (int slot = 1; slot < FIELD_NEIGHBOUR_QUEUE; slot++) {
            walk.batchStarts[slot - 1] = walk.batchStarts[slot];
            walk.batchMasks[slot - 1] = walk.batchMasks[slot];
        }
        walk.queued = min(walk.queued, uint(FIELD_NEIGHBOUR_QUEUE)) - 1u;
    }
    return rank;
}
