#version 450
// Each point follows the flow in the slot.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Points { vec4 a[]; } points; // position, and speed in w
layout(push_constant) uniform Step { float dt; } pc;

{% property "fieldProbe" %}
{{ stack.auto.flow }}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= points.a.length()) return;

    vec3 position = points.a[i].xyz;
    vec3 halfway = position + 0.5 * pc.dt * flow(vec4(position, 0.0)).xyz;
    vec3 velocity = flow(vec4(halfway, 0.0)).xyz;
    points.a[i] = vec4(position + pc.dt * velocity, length(velocity));
    fieldProbe(points.a[i].xyz);
}
