#version 450
// Scatters the agents over the dish, facing every way.
#include "agent.glsl"
{% property "fieldRandom" %}

layout(local_size_x = 64) in;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= agents.length()) return;

    vec4 chance = fieldRandomUniform(1u, i, 0u);
    agents[i] = Agent(placeInDish(chance.xy), TURN * chance.z, mix(0.35, 1.6, chance.w * chance.w));
}
