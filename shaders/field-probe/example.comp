#version 450
#extension GL_GOOGLE_include_directive : require
// The shader of the example `probe_on_ash`, as plain GLSL that any compiler takes.

layout(local_size_x = 100) in;

layout(push_constant) uniform Wave { float amplitude; } pc;

#define FIELD_PROBE_NAME fieldProbe
#define FIELD_PROBE_CONSTANT_ID 0
#include "probe.glsl"

void main() {
    float turns = float(gl_GlobalInvocationID.x) / 1000.0;
    fieldProbe(pc.amplitude * sin(6.28318531 * (fract(turns) - 0.5)));
}
