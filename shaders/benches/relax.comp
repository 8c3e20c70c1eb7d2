#version 450
#extension GL_EXT_buffer_reference : require
// One Jacobi iteration along a ring of cells: the small pass of a solver. One cell is fed with the iteration's number.
layout(local_size_x = 256) in;

layout(std430, buffer_reference) buffer Cells { float a[]; };
layout(push_constant) uniform Iteration { Cells next; Cells last; uint count; uint iteration; } pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;
    float around = pc.last.a[(i + 1u) % pc.count] + pc.last.a[(i + pc.count - 1u) % pc.count];
    pc.next.a[i] = i == 0u ? float(pc.iteration) : 0.5 * around;
}
