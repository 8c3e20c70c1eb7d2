#version 450
#extension GL_EXT_buffer_reference : require
// One step: a damped spring to the anchor, plus whatever the force slot says.

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };
layout(std430, buffer_reference) buffer Floats { float a[]; };

layout(push_constant) uniform Step {
    Vec4s state;     // written; two a particle: position and age, then velocity
    Vec4s prevState; // read
    Vec4s anchors;
    Floats heat;
    vec4 knobs;      // x: the clock in seconds; y: the force's gain
    uint count;
    float dt;
} pc;

{% property "fieldProbe" %}
{{ stack.auto.force }}

const float STIFFNESS = 4.0;
const float DAMPING = 0.9;
const float HEAT_RATE = 0.04;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;

    vec3 anchor = pc.anchors.a[i].xyz;
    vec3 push = force(vec4(anchor, pc.knobs.x)).xyz * pc.knobs.y;

    vec4 position = pc.prevState.a[2u * i];
    vec3 velocity = pc.prevState.a[2u * i + 1u].xyz;
    velocity += (push - STIFFNESS * (position.xyz - anchor) - DAMPING * velocity) * pc.dt;
    position += vec4(velocity, 1.0) * pc.dt;
    pc.state.a[2u * i] = position;
    pc.state.a[2u * i + 1u] = vec4(velocity, 0.0);

    float speed = length(velocity);
    pc.heat.a[i] = mix(pc.heat.a[i], speed, HEAT_RATE);
    fieldProbe(speed);
}
