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
