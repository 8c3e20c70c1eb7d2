#version 450
// One step of diffusion, plus whatever the reaction slot says. The buffers here are storage blocks, bound by
// their instance names.

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, binding = 0) writeonly buffer Grid { vec2 cells[]; } grid;
layout(std430, binding = 1) readonly buffer Previous { vec2 cells[]; } previous;

layout(push_constant) uniform Step {
    ivec2 size;
    float dt;
    float feed;
    float kill;
} pc;

{% property "fieldProbe" %}
{{ stack.auto.reaction }}

const vec2 DIFFUSION = vec2(0.5, 0.25);

vec2 near(int x, int y) {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy) + ivec2(x, y);
    cell += pc.size * (ivec2(lessThan(cell, ivec2(0))) - ivec2(equal(cell, pc.size)));
    return previous.cells[cell.y * pc.size.x + cell.x];
}

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, pc.size))) return;

    vec2 here = near(0, 0);
    vec2 sides = near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1);
    vec2 corners = near(-1, -1) + near(1, -1) + near(-1, 1) + near(1, 1);
    vec2 spread = DIFFUSION * (0.2 * sides + 0.05 * corners - here);

    vec2 place = 2.0 * (vec2(cell) + 0.5) / vec2(pc.size) - 1.0;
    vec2 next = here + pc.dt * (spread + reaction(vec4(here, place)).xy);
    grid.cells[cell.y * pc.size.x + cell.x] = next;
    fieldProbe(next.y);
}
