// Finds the points that lie closer than a radius to any position, as they were when the grid was last built:
//
//     FieldNeighbour n = fieldNeighboursFrom(position);
//     while (fieldNeighboursNext(n)) { ... n.index, n.offset, n.distance2 ... }
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require

#ifndef fieldNeighbours_CONSTANT_ID_LOW
#define fieldNeighbours_CONSTANT_ID_LOW 0
#define fieldNeighbours_CONSTANT_ID_HIGH 1
#endif
layout(constant_id = fieldNeighbours_CONSTANT_ID_LOW) const uint fieldNeighbours_addressLow = 0u;
layout(constant_id = fieldNeighbours_CONSTANT_ID_HIGH) const uint fieldNeighbours_addressHigh = 0u;

#ifndef FIELD_NEIGHBOUR_GLSL
#define FIELD_NEIGHBOUR_GLSL
#pragma field_public(FIELD_NEIGHBOUR_GLSL)
// Where a query has got to. It is not for users' code.
struct FieldNeighbourWalk {
    vec3 origin;
    uint end;   // the rank after the batch that is being given out
    uint mask;  // a bit for each neighbour that is left in that batch
    uint query; // counts the invocation's queries
    uint taken; // of its notes
    uint noted;
    uint run;   // from which to search on when there are no notes
};

struct FieldNeighbour {
    uint index;      // the point's number, or its place in a pool
    uint rank;       // where it comes in cell order
    vec3 offset;     // from the position that was asked about to the point's nearest image
    float distance2; // the square of that length
    FieldNeighbourWalk fieldWalk_;
};
#pragma field_private
#endif

// The grid's memory, and where a position falls in it. `shape.rs` works out these numbers.
//
// A cell is at least a radius wide, and is cut into slices along x. Slices are numbered along x, then y, then z, and the
// points are stored in that order, so any run of slices within one row is one run of points.

layout(std430, buffer_reference, buffer_reference_align = 4) buffer fieldNeighbours_Words { uint at[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer fieldNeighbours_Quads { vec4 at[]; };

layout(std430, buffer_reference, buffer_reference_align = 16) buffer fieldNeighbours_Grid {
    uint count;
    uint given;            // the count, and those that were left out
    uint capacity;
    uint isPeriodic;       // along any axis
    vec3 low;
    float radius;
    vec3 high;
    float radiusSquared;
    vec3 period;           // 0 along an axis that is not periodic
    uint isPlane;
    vec3 inversePeriod;
    uint sliceCount;
    ivec3 side;            // slices along x, and cells along y and z
    uint slicesACell;
    vec3 scale;            // from a length to slices or cells
    float slicesARadius;
    vec3 slack;            // the most that rounding can move two coordinates apart
    uint firstRun;
    ivec3 wrap;            // the side along an axis whose cells come round, or else 0
    uint endRun;
    vec2 radiiACell;       // along y and z
    fieldNeighbours_Words starts; // each slice's first rank, and then the count
    // By rank. There is room for one more than the capacity, and for whole quads.
    fieldNeighbours_Words indices;
    fieldNeighbours_Quads positions;
};

#define fieldNeighbours_grid fieldNeighbours_Grid(uvec2(fieldNeighbours_addressLow, fieldNeighbours_addressHigh))

// A guard trusts this code, so no rank may lead outside the grid.
uint fieldNeighbours_indexAt(uint rank) {
    return fieldNeighbours_grid.indices.at[min(rank, fieldNeighbours_grid.capacity)];
}

// Four points share three vectors, one for each axis. Testing them then loads no word that is not needed.
mat3x4 fieldNeighbours_quadAt(uint quad) {
    fieldNeighbours_Quads positions = fieldNeighbours_grid.positions;
    return mat3x4(positions.at[3u * quad], positions.at[(3u * quad) + 1u], positions.at[(3u * quad) + 2u]);
}

uvec3 fieldNeighbours_wordsOf(uint rank) {
    return (12u * (rank / 4u)) + (rank % 4u) + uvec3(0u, 4u, 8u);
}

vec3 fieldNeighbours_positionAt(uint rank) {
    fieldNeighbours_Words positions = fieldNeighbours_Words(fieldNeighbours_grid.positions);
    uvec3 words = fieldNeighbours_wordsOf(min(rank, fieldNeighbours_grid.capacity));
    return uintBitsToFloat(uvec3(positions.at[words.x], positions.at[words.y], positions.at[words.z]));
}

// By their bits, which no fast math can assume away.
bvec3 fieldNeighbours_areFinite(vec3 position) {
    const uint EXPONENT = 0x7F800000u;
    return notEqual(floatBitsToUint(position) & EXPONENT, uvec3(EXPONENT));
}

// A position as the grid holds it. One that is within the bounds keeps its bits.
vec3 fieldNeighbours_settled(vec3 position) {
    vec3 low = fieldNeighbours_grid.low;
    vec3 high = fieldNeighbours_grid.high;
    if (fieldNeighbours_grid.isPeriodic == 0u) return position;

    vec3 period = fieldNeighbours_grid.period;
    precise vec3 turns = floor((position - low) * fieldNeighbours_grid.inversePeriod);
    precise vec3 wrapped = fma(-turns, period, position);
    // Rounding may have counted one turn too many or too few.
    wrapped += mix(vec3(0.0), period, lessThan(wrapped, low)) - mix(vec3(0.0), period, greaterThan(wrapped, high));
    wrapped = mix(low, clamp(wrapped, low, high), fieldNeighbours_areFinite(wrapped));
    bvec3 isOutside = notEqual(clamp(position, low, high), position);
    return mix(position, mix(position, wrapped, isOutside), greaterThan(period, vec3(0.0)));
}

// From 0 to the side. What lies outside the bounds counts as on them, which never moves two points further apart.
vec3 fieldNeighbours_coordinatesOf(vec3 settled) {
    vec3 low = fieldNeighbours_grid.low;
    return (clamp(settled, low, fieldNeighbours_grid.high) - low) * fieldNeighbours_grid.scale;
}

ivec3 fieldNeighbours_sliceAt(vec3 coordinates) {
    return min(ivec3(coordinates), fieldNeighbours_grid.side - 1);
}

uint fieldNeighbours_numberOf(ivec3 slice) {
    ivec3 side = fieldNeighbours_grid.side;
    return uint((((slice.z * side.y) + slice.y) * side.x) + slice.x);
}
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

#pragma field_public
// How many points are in the grid.
uint fieldNeighboursCount() {
    return fieldNeighbours_grid.count;
}

// The index of the point of this rank in cell order. Those that were left out follow the others, and then 0xFFFFFFFF.
uint fieldNeighboursOrder(uint rank) {
    return rank < fieldNeighbours_grid.given ? fieldNeighbours_indexAt(rank) : 0xFFFFFFFFu;
}

// The position of the point of this rank, brought within the bounds along periodic axes.
vec3 fieldNeighboursPosition(uint rank) {
    return fieldNeighbours_positionAt(rank);
}

// The radius of every query.
float fieldNeighboursRadius() {
    return fieldNeighbours_grid.radius;
}

// Starts a query from any position. In a plane, z is ignored.
FieldNeighbour fieldNeighboursFrom(vec3 position) {
    return FieldNeighbour(0u, 0u, vec3(0.0), 0.0, fieldNeighbours_startWalk(position));
}

// Starts a query in a plane.
FieldNeighbour fieldNeighboursFrom(vec2 position) {
    return FieldNeighbour(0u, 0u, vec3(0.0), 0.0, fieldNeighbours_startWalk(vec3(position, 0.0)));
}

// Moves on to the next point that is closer than the radius, and says whether there was one. Their ranks rise.
bool fieldNeighboursNext(inout FieldNeighbour n) {
    if (n.fieldWalk_.mask == 0u) fieldNeighbours_nextBatch(n.fieldWalk_);
    bool isFound = n.fieldWalk_.mask != 0u;
    if (isFound) {
        uint bit = uint(findMSB(n.fieldWalk_.mask));
        n.fieldWalk_.mask ^= 1u << bit;
        n.rank = n.fieldWalk_.end - 1u - bit;
        n.index = fieldNeighbours_indexAt(n.rank);
        n.offset = fieldNeighbours_difference(n.fieldWalk_.origin, fieldNeighbours_positionAt(n.rank));
        if (fieldNeighbours_grid.isPeriodic != 0u) n.offset = fieldNeighbours_nearestImage(n.offset);
        n.distance2 = fieldNeighbours_squared(n.offset);
    }
    return isFound;
}
#pragma field_private
