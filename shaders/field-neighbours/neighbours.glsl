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

#include "_grid.glsl"
#include "_walk.glsl"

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
