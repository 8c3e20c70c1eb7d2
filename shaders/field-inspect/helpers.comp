#version 450
// The helpers of a compute shader.
#extension GL_KHR_shader_subgroup_ballot : require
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
