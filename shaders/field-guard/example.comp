#version 450
#extension GL_EXT_buffer_reference : require
// The shader of the example `guard_on_ash`. It lacks the test that would stop it at the end of its buffer.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Floats { float a[]; };
layout(push_constant) uniform Push { Floats heat; } pc;

void main() {
    pc.heat.a[gl_GlobalInvocationID.x] = 1.0;
}
