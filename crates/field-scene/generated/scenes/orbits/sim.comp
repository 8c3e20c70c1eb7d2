#version 450
#extension GL_EXT_buffer_reference : require
// One leapfrog step. Bodies do not pull on each other, so each updates in place.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Step {
    Vec4s bodies;
    uint count;
    float time;
    float dt;
    float planet;
} pc;

{% property "fieldStats" %}
{{ stack.auto.gravity }}

const float PLANET_RADIUS = 0.56;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    float angle = (pc.time + 0.5 * pc.dt) * pow(PLANET_RADIUS, -1.5);
    vec2 planet = PLANET_RADIUS * vec2(cos(angle), sin(angle));

    vec4 body = pc.bodies.a[i];
    body.xy += 0.5 * pc.dt * body.zw;
    vec4 pull = gravity(vec4(-body.xy, 0.0, pc.time)) + pc.planet * gravity(vec4(planet - body.xy, 0.0, pc.time));
    body.zw += pc.dt * pull.xy;
    body.xy += 0.5 * pc.dt * body.zw;
    pc.bodies.a[i] = body;

    fieldStatsRecord(0u, length(body.zw));
}
