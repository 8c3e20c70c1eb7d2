#version 450
#extension GL_EXT_buffer_reference : require
// A star's place is a pure function of its seed and the clock, so this scene needs no ping-pong.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Step {
    Vec4s seeds;
    Vec4s stars;
    uint count;
    float time;
    float dt;
    float twist;  // radians by which the ellipses turn over a unit of radius
    float squash; // 0 for circles
} pc;

{% property "fieldProbe" %}

vec2 place(vec4 seed, float time) {
    float radius = seed.x;
    float along = seed.y + time * 0.09 / (radius + 0.12);
    vec2 point = radius * vec2(cos(along), (1.0 - pc.squash) * sin(along));
    // A little scatter keeps the arms from being razor thin.
    float turn = 0.03 * time - pc.twist * radius + 0.7 * (fract(97.0 * seed.w) - 0.5);
    return mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * point;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    vec4 seed = pc.seeds.a[i];
    vec2 point = place(seed, pc.time + pc.dt);
    pc.stars.a[i] = vec4(point, seed.zw);
    fieldProbe(distance(point, place(seed, pc.time)));
}
