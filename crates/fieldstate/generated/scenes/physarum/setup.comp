#version 450
// Scatters the agents over the middle of the dish, facing every way.
#include "agent.glsl"
{% property "fieldRandom" %}

layout(local_size_x = 64) in;

const float COLONY_RADIUS = 0.55;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= agents.length()) return;

    vec4 chance = fieldRandomUniform(1u, i, 0u);
    vec2 position = COLONY_RADIUS * sqrt(chance.x) * direction(TURN * chance.y);
    agents[i] = Agent(position, TURN * chance.z, mix(0.35, 1.6, chance.w * chance.w));
}
