#version 450
// Counts how full the cells are, for the card. It runs only when someone asks. `census.rs` reads what it writes.
#include "neighbours.glsl"

const uint THREADS = 256u;
layout(local_size_x = THREADS) in;

// A bin is an exponent and this many leading bits, as in a small float, so every count under 128 has its own.
const uint MANTISSA_BITS = 6u;
const uint BINS = (33u - MANTISSA_BITS) << MANTISSA_BITS;

layout(std430, buffer_reference, buffer_reference_align = 4) buffer Census {
    uint count;
    uint given;
    uint outside;
    uint fullest;
    uint cellsByBin[BINS];
};

layout(push_constant, std430) uniform Push {
    Census census; // all zeros at first
} pc;

shared uint cellsByBin[BINS];

uint binOf(uint points) {
    uint dropped = uint(max(findMSB(points) - int(MANTISSA_BITS), 0));
    return (dropped << MANTISSA_BITS) + (points >> dropped);
}

void main() {
    uint threads = gl_NumWorkGroups.x * THREADS;
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += THREADS) cellsByBin[bin] = 0u;
    barrier();

    uint slicesACell = fieldNeighbours_grid.slicesACell;
    uint cells = fieldNeighbours_grid.sliceCount / slicesACell;
    uint fullest = 0u;
    for (uint cell = gl_GlobalInvocationID.x; cell < cells; cell += threads) {
        uint points = fieldNeighbours_startOf((cell + 1u) * slicesACell) - fieldNeighbours_startOf(cell * slicesACell);
        if (points > 0u) atomicAdd(cellsByBin[binOf(points)], 1u);
        fullest = max(fullest, points);
    }
    uint outside = 0u;
    for (uint rank = gl_GlobalInvocationID.x; rank < fieldNeighboursCount(); rank += threads) {
        vec3 position = fieldNeighboursPosition(rank);
        outside += clamp(position, fieldNeighbours_grid.low, fieldNeighbours_grid.high) != position ? 1u : 0u;
    }
    barrier();

    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += THREADS) {
        if (cellsByBin[bin] > 0u) atomicAdd(pc.census.cellsByBin[bin], cellsByBin[bin]);
    }
    if (fullest > 0u) atomicMax(pc.census.fullest, fullest);
    if (outside > 0u) atomicAdd(pc.census.outside, outside);
    if (gl_GlobalInvocationID.x == 0u) {
        pc.census.count = fieldNeighboursCount();
        pc.census.given = fieldNeighbours_grid.given;
    }
}
