#version 450
// One Jacobi iteration towards the pressure that leaves no residual.

layout(local_size_x = 16, local_size_y = 8) in;

#include "pressure.glsl"

layout(binding = 2) writeonly buffer Next { float a[]; } next;

// A whole correction would flip a chequered error for ever, and never shrink it.
const float DAMPING = 0.65;

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (cell.x >= N || cell.y >= N) return;
    next.a[indexOf(cell)] = pressureAt(cell) - (DAMPING * residualAt(cell) / float(4 * N * N));
}
