#version 450
// Moves the velocity on by advection, viscosity and the mouse, with central differences.

layout(local_size_x = 16, local_size_y = 8) in;

#include "velocity.glsl"

layout(binding = 1) writeonly buffer Guess { vec2 a[]; } guess;

layout(push_constant) uniform Step {
    vec4 mouse;     // x, y with y down, and the two buttons
    vec2 motion;
    float dt;
    float viscosity;
} pc;

const float SPOON_RADIUS = 0.05;
const float SPOON_GRIP = 40.0;      // how quickly the water takes on the spoon's speed
const float FASTEST_STIR = 1.0;     // a faster one would need a shorter step

// Through the face that lies before a cell along an axis.
float flow(ivec2 axis, ivec2 cell) {
    return axis == RIGHT ? rightward(cell) : upward(cell);
}

// How quickly the flow along an axis changes at that face.
float acceleration(ivec2 along, ivec2 cell) {
    ivec2 across = along.yx;
    float here = flow(along, cell);
    float behind = flow(along, cell - along), ahead = flow(along, cell + along);
    float below = flow(along, cell - across), above = flow(along, cell + across);
    float crossingBelow = 0.5 * (flow(across, cell) + flow(across, cell - along));
    float crossingAbove = 0.5 * (flow(across, cell + across) + flow(across, cell + across - along));

    float carriedAlong = 0.25 * (((here + ahead) * (here + ahead)) - ((behind + here) * (behind + here)));
    float carriedAcross = 0.5 * ((crossingAbove * (here + above)) - (crossingBelow * (below + here)));
    float curvature = float(N * N) * (behind + ahead + below + above - (4.0 * here));
    return (pc.viscosity * curvature) - (float(N) * (carriedAlong + carriedAcross));
}

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (cell.x >= N || cell.y >= N) return;
    vec2 next = velocity.a[indexOf(cell)] + (pc.dt * vec2(acceleration(RIGHT, cell), acceleration(UP, cell)));

    vec2 fromSpoon = (((vec2(cell) + 0.5) / float(N)) - vec2(pc.mouse.x, 1.0 - pc.mouse.y)) / SPOON_RADIUS;
    vec2 spoon = clamp(vec2(pc.motion.x, -pc.motion.y) / pc.dt, -FASTEST_STIR, FASTEST_STIR);
    next = mix(next, spoon, pc.mouse.z * exp(-dot(fromSpoon, fromSpoon)) * min(SPOON_GRIP * pc.dt, 1.0));

    // The faces of the first column and of the first row are walls.
    guess.a[indexOf(cell)] = next * vec2(greaterThan(cell, ivec2(0)));
}
