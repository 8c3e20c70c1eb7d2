// The pressure that keeps any cell from gaining or losing water.

#include "velocity.glsl"

layout(binding = 1) readonly buffer Pressure { float a[]; } pressure;

// Past a wall it is that of the cell inside, so that it pushes nothing through.
float pressureAt(ivec2 cell) {
    return pressure.a[indexOf(clamp(cell, 0, N - 1))];
}

// The divergence that a cell would be left with, if this pressure acted on the velocity.
float residualAt(ivec2 cell) {
    float outflow = (rightward(cell + RIGHT) - rightward(cell)) + (upward(cell + UP) - upward(cell));
    float around = pressureAt(cell - RIGHT) + pressureAt(cell + RIGHT) + pressureAt(cell - UP) + pressureAt(cell + UP);
    return float(N) * (outflow - (float(N) * (around - (4.0 * pressureAt(cell)))));
}
