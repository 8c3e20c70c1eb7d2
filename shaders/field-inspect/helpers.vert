#version 450
// The helpers of a vertex shader.

const uint STAGE = 0u;
#include "_helpers.glsl"
#include "_alone.glsl"

uint fieldInspectOrdinal() {
    return uint(gl_VertexIndex) + (HEADER.shape.x * uint(gl_InstanceIndex));
}

uint fieldInspectNeighbourhood() {
    return fieldInspectOrdinal() >> 5;
}

bool fieldInspectIsHelper() {
    return false;
}

uint fieldInspectNumber() {
    return fieldInspectOrdinal();
}

uint fieldInspectElement() {
    return all(lessThan(uvec2(gl_VertexIndex, gl_InstanceIndex), HEADER.shape.xy)) ? fieldInspectOrdinal() : NONE;
}
