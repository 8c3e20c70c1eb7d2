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

// Only the passes that build the grid write to it. Telling a compiler so lets it keep the header out of a query's loop.
#ifndef fieldNeighbours_ACCESS
#define fieldNeighbours_ACCESS restrict readonly
#endif
#define fieldNeighbours_BLOCK(ALIGNMENT) layout(std430, buffer_reference, buffer_reference_align = ALIGNMENT) fieldNeighbours_ACCESS buffer

fieldNeighbours_BLOCK(4) fieldNeighbours_Words { uint at[]; };
fieldNeighbours_BLOCK(4) fieldNeighbours_Floats { float at[]; };
fieldNeighbours_BLOCK(16) fieldNeighbours_Quads { vec4 at[]; };

fieldNeighbours_BLOCK(16) fieldNeighbours_Grid {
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
    float farthest2;       // the float below the square of the radius
    ivec3 wrap;            // the side along an axis whose cells come round, or else 0
    uint layers;           // how many layers of cells along z a query looks at: 3, or 1 if there is only one
    vec2 radiiACell;       // along y and z
    fieldNeighbours_Words starts; // each slice's first rank, and then the count
    // By rank. Each has room for one more than the capacity, and for whole quads. With an array for each axis, testing
    // four points loads no word that is not needed.
    fieldNeighbours_Words indices;
    uvec2 xs;
    uvec2 ys;
    uvec2 zs;
};

#define fieldNeighbours_grid fieldNeighbours_Grid(uvec2(fieldNeighbours_addressLow, fieldNeighbours_addressHigh))

// The text of one grid says whether it is a plane, and whether no axis is periodic, which spares a query that work and its
// registers. Text that does not say serves any grid.
#ifdef fieldNeighbours_IS_PLANE
const bool fieldNeighbours_USES_Z = false;
#else
const bool fieldNeighbours_USES_Z = true;
#endif
#ifdef fieldNeighbours_HAS_NO_PERIOD
#define fieldNeighbours_IS_PERIODIC false
#else
#define fieldNeighbours_IS_PERIODIC (fieldNeighbours_grid.isPeriodic != 0u)
#endif

// A guard trusts this code, so no rank may lead outside the grid.
uint fieldNeighbours_indexAt(uint rank) {
    return fieldNeighbours_grid.indices.at[min(rank, fieldNeighbours_grid.capacity)];
}

// An axis is an address and no reference, so that it can be read either way without a cast. SwiftShader crashes on one,
// and a checkpoint would take it for a sign that the shader stores addresses.
#define fieldNeighbours_coordinateOf(axis, rank) fieldNeighbours_Floats(fieldNeighbours_grid.axis).at[rank]
#define fieldNeighbours_quadOf(axis, quad) fieldNeighbours_Quads(fieldNeighbours_grid.axis).at[quad]

vec3 fieldNeighbours_positionAt(uint rank) {
    uint at = min(rank, fieldNeighbours_grid.capacity);
    float z = fieldNeighbours_USES_Z ? fieldNeighbours_coordinateOf(zs, at) : 0.0;
    return vec3(fieldNeighbours_coordinateOf(xs, at), fieldNeighbours_coordinateOf(ys, at), z);
}

uint fieldNeighbours_startOf(uint slice) {
    return fieldNeighbours_grid.starts.at[min(slice, fieldNeighbours_grid.sliceCount)];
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
    if (!fieldNeighbours_IS_PERIODIC) return position;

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
// A query first tests all the points around it, and notes those that are close enough. If each call searched for one
// neighbour, every lane of a subgroup would wait each time for the one that had furthest to go.

const uint fieldNeighbours_BATCH_POINTS = 32u;
// This many batches hold the neighbours of a query that has about a thousand.
const uint fieldNeighbours_MOST_NOTES = 128u;

// The batches of the invocation's newest query, each as its `end` and its mask. A query that has more, or has lost them to
// a newer one, searches again from where it has got to.
uvec2 fieldNeighbours_notes[fieldNeighbours_MOST_NOTES];
uint fieldNeighbours_newestQuery = 0u;

// These are precise, so that every copy of the test gives the same, and two points agree about each other.
vec4 fieldNeighbours_nearestImages(vec4 differences, vec4 periods, vec4 inversePeriods) {
    precise vec4 turns = roundEven(differences * inversePeriods);
    precise vec4 offsets = fma(-turns, periods, differences);
    return mix(differences, offsets, greaterThan(periods, vec4(0.0)));
}

vec3 fieldNeighbours_offsetTo(uint rank, vec3 origin) {
    precise vec3 offset = fieldNeighbours_positionAt(rank) - origin;
    if (!fieldNeighbours_IS_PERIODIC) return offset;
    return fieldNeighbours_nearestImages(offset.xyzz, fieldNeighbours_grid.period.xyzz, fieldNeighbours_grid.inversePeriod.xyzz).xyz;
}

// Appends a bit for each of four points to the mask, which is set if it is a neighbour.
uint fieldNeighbours_testQuad(uint quad, vec3 origin, uint mask) {
    precise vec4 x = fieldNeighbours_quadOf(xs, quad) - origin.x;
    precise vec4 y = fieldNeighbours_quadOf(ys, quad) - origin.y;
    precise vec4 z = fieldNeighbours_USES_Z ? fieldNeighbours_quadOf(zs, quad) - origin.z : vec4(0.0);
    if (fieldNeighbours_IS_PERIODIC) {
        vec3 period = fieldNeighbours_grid.period;
        vec3 inverse = fieldNeighbours_grid.inversePeriod;
        x = fieldNeighbours_nearestImages(x, period.xxxx, inverse.xxxx);
        y = fieldNeighbours_nearestImages(y, period.yyyy, inverse.yyyy);
        z = fieldNeighbours_nearestImages(z, period.zzzz, inverse.zzzz);
    }
    // Shifting a sign in is one instruction, and a comparison would be three.
    precise vec4 excess = fma(z, z, fma(y, y, fma(x, x, vec4(-fieldNeighbours_grid.radiusSquared))));
    uvec4 signs = floatBitsToUint(excess) >> 31;
    mask = (mask << 1) | signs.x;
    mask = (mask << 1) | signs.y;
    mask = (mask << 1) | signs.z;
    return (mask << 1) | signs.w;
}

// Tests the first batch of what is left of a run, and takes that off it. The mask has a bit for each neighbour, and its
// lowest stands for the batch's last point.
uint fieldNeighbours_testBatch(vec3 origin, inout fieldNeighbours_Run run) {
    uint quad = run.first / 4u;
    uint end = min(run.end, (4u * quad) + fieldNeighbours_BATCH_POINTS);

    uint mask = 0u;
    // Not a do-while loop: Mesa 22.3 on the CPU loses what its last trip loaded, in lanes that leave before the others.
    [[dont_unroll]] for (; 4u * quad < end; quad++) mask = fieldNeighbours_testQuad(quad, origin, mask);

    mask = bitfieldExtract(mask, int((4u * quad) - end), int(end - run.first));
    run.first = end;
    return mask;
}

// Notes the batches that have a neighbour from rank `from` on, up to `most` of them, and says how many those are.
uint fieldNeighbours_search(vec3 origin, uint from, uint most) {
    fieldNeighbours_Surroundings around = fieldNeighbours_surroundingsOf(origin);
    uint noted = 0u;
    bool isSecond = false;
    uint layers = fieldNeighbours_USES_Z ? fieldNeighbours_grid.layers : 1u;
    // All lanes finish one run before any starts the next, which keeps their loads close together.
    [[dont_unroll]] for (uint layer = 0u; layer < layers; layer++) {
        [[dont_unroll]] for (uint row = 0u; row < 3u;) {
            fieldNeighbours_Run run = fieldNeighbours_runOf(around, isSecond);
            run.first = max(run.first, from);
            [[dont_unroll]] while (run.first < run.end && noted < most) {
                uint mask = fieldNeighbours_testBatch(origin, run);
                fieldNeighbours_notes[noted] = uvec2(run.first, mask);
                noted += min(mask, 1u);
            }
            isSecond = run.isFollowed;
            if (!isSecond) {
                fieldNeighbours_turn(around.rows);
                row++;
            }
        }
        fieldNeighbours_turn(around.layers);
    }
    return noted;
}

FieldNeighbourWalk fieldNeighbours_startWalk(vec3 position) {
    if (!fieldNeighbours_USES_Z || fieldNeighbours_grid.isPlane != 0u) position.z = 0.0;
    bool isFinite = all(fieldNeighbours_areFinite(position));
    vec3 origin = fieldNeighbours_settled(isFinite ? position : vec3(0.0));
    uint noted = fieldNeighbours_search(origin, 0u, isFinite ? fieldNeighbours_MOST_NOTES : 0u);
    return FieldNeighbourWalk(origin, 0u, 0u, ++fieldNeighbours_newestQuery, 0u, noted);
}

// The walk has been in the user's hands, and may be that of another grid, so no index in it is trusted.
void fieldNeighbours_nextBatch(inout FieldNeighbourWalk walk) {
    bool hasNotes = walk.taken < walk.noted;
    if (hasNotes ? walk.query != fieldNeighbours_newestQuery : walk.noted == fieldNeighbours_MOST_NOTES) {
        walk.noted = fieldNeighbours_search(walk.origin, walk.end, fieldNeighbours_MOST_NOTES);
        walk.taken = 0u;
        walk.query = ++fieldNeighbours_newestQuery;
    }
    if (walk.taken < walk.noted) {
        uvec2 note = fieldNeighbours_notes[walk.taken % fieldNeighbours_MOST_NOTES];
        walk.taken++;
        walk.end = note.x;
        walk.mask = note.y;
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

// The same, with w ignored as it is in a buffer of positions.
FieldNeighbour fieldNeighboursFrom(vec4 position) {
    return fieldNeighboursFrom(position.xyz);
}

#ifndef fieldNeighbours_HAS_DEPTH
// Starts a query in a plane.
FieldNeighbour fieldNeighboursFrom(vec2 position) {
    return fieldNeighboursFrom(vec3(position, 0.0));
}
#endif

// Moves on to the next point that is closer than the radius, and says whether there was one. Their ranks rise.
bool fieldNeighboursNext(inout FieldNeighbour n) {
    if (n.fieldWalk_.mask == 0u) fieldNeighbours_nextBatch(n.fieldWalk_);
    bool isFound = n.fieldWalk_.mask != 0u;
    if (isFound) {
        uint bit = uint(findMSB(n.fieldWalk_.mask));
        n.fieldWalk_.mask ^= 1u << bit;
        n.rank = n.fieldWalk_.end - 1u - bit;
        n.index = fieldNeighbours_indexAt(n.rank);
        n.offset = fieldNeighbours_offsetTo(n.rank, n.fieldWalk_.origin);
        // The test rounds in another order.
        n.distance2 = min(dot(n.offset, n.offset), fieldNeighbours_grid.farthest2);
    }
    return isFound;
}
#pragma field_private
