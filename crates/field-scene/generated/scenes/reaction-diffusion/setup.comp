#version 450
// Fills the grid with u, and drops in some specks of v.

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, binding = 0) writeonly buffer Grid { vec2 cells[]; } grid;

layout(push_constant) uniform Setup { ivec2 size; } pc;

{% property "fieldRandom" %}

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, pc.size))) return;

    bool isSpeck = fieldPhilox(uvec4(cell / 5, 0, 0), uvec2(3, 0)).x % 20u == 0u;
    grid.cells[cell.y * pc.size.x + cell.x] = isSpeck ? vec2(0.4, 0.4) : vec2(1.0, 0.0);
}
