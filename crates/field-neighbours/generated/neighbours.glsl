// Finds the points that lie closer than a radius to any position, as they were when the grid was last built:
//
//     FieldNeighbour n = fieldNeighboursFrom(position);
//     while (fieldNeighboursNext(n)) { ... n.index, n.offset, n.distance2 ... }
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#ifdef GL_COMPUTE_SHADER
#extension GL_KHR_shader_subgroup_vote : require
#endif

#ifndef fieldNeighbours_CONSTANT_ID_LOW
#define fieldNeighbours_CONSTANT_ID_LOW 0
#define fieldNeighbours_CONSTANT_ID_HIGH 1
#endif
layout(constant_id = fieldNeighbours_CONSTANT_ID_LOW) const uint fieldNeighbours_addressLow = 0u;
layout(constant_id = fieldNeighbours_CONSTANT_ID_HIGH) const uint fieldNeighbours_addressHigh = 0u;

#ifndef FIELD_NEIGHBOUR_GLSL
#define FIELD_NEIGHBOUR_GLSL
// One for each row of cells around a position.
#define FIELD_NEIGHBOUR_QUEUE 9
#pragma field_public(FIELD_NEIGHBOUR_GLSL)
// Where a query has got to. It is not for users' code.
struct FieldNeighbourWalk {
    vec3 origin;
    // The next run of slices to look up, and the points of the last one that are still to be tested.
    uint run;
    uint next;
    uint end;
    // Batches of up to 32 points in a row, each with a bit for every neighbour that is still to be given out.
    uint queued;
    uint batchStarts[FIELD_NEIGHBOUR_QUEUE];
    uint batchMasks[FIELD_NEIGHBOUR_QUEUE];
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
    // By rank: the bits of a position, and the index. A batch may read past the capacity, so there are 32 more.
    layout(offset = 256) uvec4 points[];
};

#define fieldNeighbours_grid fieldNeighbours_Grid(uvec2(fieldNeighbours_addressLow, fieldNeighbours_addressHigh))

// A guard trusts this code, so no rank may lead outside the grid.
uvec4 fieldNeighbours_pointAt(uint rank) {
    return fieldNeighbours_grid.points[min(rank, fieldNeighbours_grid.capacity)];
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

#pragma field_public
// How many points are in the grid.
uint fieldNeighboursCount() {
    return fieldNeighbours_grid.count;
}

// The index of the point of this rank in cell order. Those that were left out follow the others, and then 0xFFFFFFFF.
uint fieldNeighboursOrder(uint rank) {
    return rank < fieldNeighbours_grid.given ? fieldNeighbours_pointAt(rank).w : 0xFFFFFFFFu;
}

// The position of the point of this rank, brought within the bounds along periodic axes.
vec3 fieldNeighboursPosition(uint rank) {
    return uintBitsToFloat(fieldNeighbours_pointAt(rank).xyz);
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

// Moves on to the next point that is closer than the radius, and says whether there was one.
bool fieldNeighboursNext(inout FieldNeighbour n) {
    fieldNeighbours_fillIfEmpty(n.fieldWalk_);
    bool isFound = n.fieldWalk_.queued != 0u;
    if (isFound) {
        n.rank = fieldNeighbours_takeRank(n.fieldWalk_);
        uvec4 point = fieldNeighbours_pointAt(n.rank);
        n.index = point.w;
        n.offset = fieldNeighbours_difference(n.fieldWalk_.origin, point);
        if (fieldNeighbours_grid.isPeriodic != 0u) n.offset = fieldNeighbours_nearestImage(n.offset);
        n.distance2 = fieldNeighbours_squared(n.offset);
    }
    return isFound;
}
#pragma field_private
