#version 450
// The helpers of a fragment shader.

const uint STAGE = 1u;
#include "_helpers.glsl"
#include "_alone.glsl"

uint fieldInspectOrdinal() {
    return (uint(gl_FragCoord.y) << 16) | uint(gl_FragCoord.x);
}

uint fieldInspectNeighbourhood() {
    uvec2 tile = uvec2(gl_FragCoord.xy) >> 4;
    return tile.x + (tile.y * 4099u);
}

bool fieldInspectIsHelper() {
    return gl_HelperInvocation;
}

uint fieldInspectNumber() {
    return fieldInspectOrdinal();
}

uint fieldInspectElement() {
    uvec2 pixel = uvec2(gl_FragCoord.xy), size = HEADER.targetSize;
    return all(lessThan(pixel, size)) ? pixel.x + (size.x * pixel.y) : NONE;
}
