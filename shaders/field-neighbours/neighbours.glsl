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

#include "_grid.glsl"
#include "_runs.glsl"
#include "_walk.glsl"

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
