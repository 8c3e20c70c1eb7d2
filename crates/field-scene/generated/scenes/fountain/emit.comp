#version 450
#extension GL_EXT_buffer_reference : require
// Births at the nozzle. They are numbered, so every run puts the same drop in the same place.
{% property "drops" %}
{% property "fieldRandom" %}

layout(local_size_x = 64) in;

layout(std430, buffer_reference) writeonly buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Emit {
    Vec4s state;
    float flow;
    float pressure;
    uint step;
    float dt;
} pc;

const uint SIDE_JETS = 12u;

void main() {
    uint n = gl_GlobalInvocationID.x;
    if (float(n) >= pc.flow * float(gl_NumWorkGroups.x * gl_WorkGroupSize.x)) return;

    uvec2 id;
    if (!dropsSpawnNth(n, id)) return;

    // Every other drop goes up the middle, and the rest through a ring of jets.
    float angle = 6.2831853 * (float(n / 2u % SIDE_JETS) + 0.25) / float(SIDE_JETS);
    vec3 aim = n % 2u == 0u ? vec3(0.0, 2.45, 0.0) : vec3(0.38 * cos(angle), 1.7, 0.38 * sin(angle));
    float spray = n % 2u == 0u ? 0.045 : 0.011;
    vec3 velocity = pc.pressure * (aim + spray * fieldRandomNormal(1u, n, pc.step).xyz);

    // Born at some moment within the step, or the jets would come in rings.
    float age = pc.dt * fieldRandomUniform(2u, n, pc.step).x;
    pc.state.a[2u * id.x] = vec4(age * velocity, age);
    pc.state.a[2u * id.x + 1u] = vec4(velocity, 0.0);
}
