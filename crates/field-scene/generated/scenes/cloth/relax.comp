#version 450
// One Jacobi iteration: each point moves towards where its links want it, and then out of the ball and the floor.

layout(local_size_x = 16, local_size_y = 4) in;

#include "sheet.glsl"

layout(binding = 0) readonly buffer Points { vec4 a[]; } points;
layout(binding = 1) readonly buffer Before { vec4 a[]; } before;
layout(binding = 2) writeonly buffer Next { vec4 a[]; } next;

layout(push_constant) uniform Room {
    vec3 ball;
    float radius;
    bool pinned;
    float span;
} pc;

struct Link {
    ivec2 reach;        // to the knot at its other end
    float stiffness;    // the share of its error by which each end moves
    bool pulls;         // if not, it only keeps its ends apart
};

// Each is there in both directions. Together they must stay soft enough not to overshoot.
const Link LINKS[6] = Link[](
    Link(ivec2(1, 0), 0.25, true), Link(ivec2(0, 1), 0.25, true),       // the threads
    Link(ivec2(1, 1), 0.01, true), Link(ivec2(1, -1), 0.01, true),      // against shearing
    Link(ivec2(2, 0), 0.02, false), Link(ivec2(0, 2), 0.02, false));    // against folding

const float THICKNESS = 0.012;
const float FRICTION = 0.6;
const float LONGEST_PIN_MOVE = 0.002;   // in a substep, so that a pin does not jerk the cloth

vec3 pullOf(Link link, ivec2 other, vec3 point) {
    if (!isInSheet(other)) return vec3(0.0);
    vec3 towards = points.a[indexOf(other)].xyz - point;
    float apart = max(length(towards), 1e-9);
    float error = apart - (LINK * length(vec2(link.reach)));
    return link.stiffness * (link.pulls ? error : min(error, 0.0)) * (towards / apart);
}

vec3 atMost(vec3 move, float longest) {
    return move * min(1.0, longest / max(length(move), 1e-9));
}

// Friction takes back some of the sliding since `start`: the more, the deeper the point was.
vec3 pushedOut(vec3 point, vec3 start, vec3 normal, float depth) {
    if (depth <= 0.0) return point;
    vec3 moved = point - start;
    return point + (depth * normal) - atMost(moved - (dot(moved, normal) * normal), FRICTION * depth);
}

void main() {
    ivec2 knot = ivec2(gl_GlobalInvocationID.xy);
    if (!isInSheet(knot)) return;
    vec3 start = before.a[indexOf(knot)].xyz;
    vec3 point = points.a[indexOf(knot)].xyz;

    vec3 pull = vec3(0.0);
    for (int link = 0; link < LINKS.length(); link++) {
        pull += pullOf(LINKS[link], knot + LINKS[link].reach, point) + pullOf(LINKS[link], knot - LINKS[link].reach, point);
    }
    point += pull;

    float fromBall = max(distance(point, pc.ball), 1e-9);
    point = pushedOut(point, start, (point - pc.ball) / fromBall, pc.radius + THICKNESS - fromBall);
    point = pushedOut(point, start, vec3(0.0, 1.0, 0.0), FLOOR_HEIGHT + THICKNESS - point.y);

    if (pc.pinned && knot.y == 0 && (knot.x == 0 || knot.x == COLUMNS - 1)) {
        point = start + atMost((startOf(knot) * vec3(pc.span / WIDTH, 1.0, 1.0)) - start, LONGEST_PIN_MOVE);
    }
    next.a[indexOf(knot)] = vec4(point, 0.0);
}
