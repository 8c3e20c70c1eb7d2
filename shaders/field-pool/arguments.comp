#version 450
// Writes the indirect commands when a new shape comes into use. At the end of a step, order.comp does it.
#extension GL_GOOGLE_include_directive : require
#include "pool.glsl"
#include "_shapes.glsl"

layout(local_size_x = 16) in;

void main() {
    writeArguments(gl_LocalInvocationIndex, fieldPoolCount());
}
