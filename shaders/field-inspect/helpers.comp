#version 450
// The helpers of a compute shader.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const uint STAGE = 0u;
#include "_helpers.glsl"

uint fieldInspectFlattened(const uvec3 position, const uvec3 size) {
    return position.x + (size.x * (position.y + (size.y * position.z)));
}

uint fieldInspectOrdinal() {
    return fieldInspectFlattened(gl_GlobalInvocationID, gl_NumWorkGroups * gl_WorkGroupSize);
}

uint fieldInspectNeighbourhood() {
    return subgroupBroadcastFirst(fieldInspectOrdinal() >> 5);
}

uvec3 fieldInspectCountLanes(const bool holds) {
    uvec4 lanes = subgroupBallot(holds);
    return uvec3(subgroupBallotBitCount(lanes), subgroupBallotExclusiveBitCount(lanes), subgroupElect());
}

uint fieldInspectFromFirstLane(const uint value) {
    return subgroupBroadcastFirst(value);
}

uvec4 fieldInspectLanesAgreeing(const bool holds) {
    uvec4 lanes = subgroupBallot(holds);
    return holds ? lanes : ~lanes;
}

// Early in a step half of all lanes come to one level, so the first of a subgroup's takes the places of them all.
uint fieldInspectTakePlace(const uint at, const uint level) {
    uvec4 peers = subgroupBallot(true) & fieldInspectLanesAgreeing((level & 1u) != 0u);
    peers &= fieldInspectLanesAgreeing((level & 2u) != 0u) & fieldInspectLanesAgreeing((level & 4u) != 0u);
    peers &= fieldInspectLanesAgreeing((level & 8u) != 0u) & fieldInspectLanesAgreeing((level & 16u) != 0u);
    uint rank = subgroupBallotExclusiveBitCount(peers), first = 0u;
    if (rank == 0u) first = atomicAdd(MEMORY[at], subgroupBallotBitCount(peers));
    // AMD's compiler in Mesa 22.3 fails on subgroupBallotFindLSB of a mask that differs by lane.
    uvec4 firstLanes = uvec4(findLSB(peers)) | uvec4(0u, 32u, 64u, 96u);
    return subgroupShuffle(first, min(min(firstLanes.x, firstLanes.y), min(firstLanes.z, firstLanes.w))) + rank;
}

bool fieldInspectIsHelper() {
    return false;
}

// Over a pool, an invocation goes by the place of its body.
uint fieldInspectNumber() {
    uint ordinal = fieldInspectOrdinal();
    if (HEADER.isOverPool == 0u) return ordinal;
    return ordinal < Words(HEADER.livingCount).word[0] ? Words(HEADER.livingPlaces).word[ordinal] : NONE;
}

// A shape of one row may have been folded into several.
uint fieldInspectElement() {
    uvec3 shape = HEADER.shape;
    uvec3 position = shape.yz == uvec2(1u) ? uvec3(fieldInspectNumber(), 0u, 0u) : gl_GlobalInvocationID;
    return all(lessThan(position, shape)) ? fieldInspectFlattened(position, shape) : NONE;
}
