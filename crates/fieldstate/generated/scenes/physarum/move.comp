#version 450
// Each agent smells the trail at three places ahead of it, turns, takes a step, and leaves its mark.
#include "agent.glsl"
{% property "fieldRandom" %}
{% property "fieldProbe" %}

layout(local_size_x = 64) in;

layout(binding = 1) uniform sampler2D trail;
layout(binding = 2, r32ui) uniform uimage2D visits;

layout(binding = 3) uniform Senses {
    float reach;
    float spread;
    uint step;
} senses;

uniform float speed = 1.1;     // texels a step
uniform float renewal = 0.004; // the share of the agents that start again in a step

const float THICK_VEIN_SCENT = 12.0;

{{ stack.auto.steer }}

vec2 toUv(vec2 position) {
    return (0.5 * position) + 0.5;
}

float scentAt(vec2 position) {
    return textureLod(trail, toUv(position), 0.0).r;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= agents.length()) return;
    Agent agent = agents[i];
    vec2 texels = vec2(imageSize(visits));
    float stride = agent.pace * (2.0 / texels.x);

    // In the open an agent looks only a short way ahead, and in a thick vein far, so capillaries feed arteries.
    float inVein = smoothstep(0.0, THICK_VEIN_SCENT, scentAt(agent.position));
    float reach = stride * senses.reach * mix(0.25, 1.4, inVein);
    float left = scentAt(agent.position + (reach * direction(agent.heading - senses.spread)));
    float ahead = scentAt(agent.position + (reach * direction(agent.heading)));
    float right = scentAt(agent.position + (reach * direction(agent.heading + senses.spread)));
    fieldProbe(ahead);

    vec4 chance = fieldRandomUniform(2u, i, senses.step);
    agent.heading = mod(agent.heading + steer(vec4(left, ahead, right, (2.0 * chance.x) - 1.0)).x, TURN);
    agent.position += stride * speed * direction(agent.heading);

    // Newcomers keep opening paths, without which the network would shrink to a few thick veins.
    if ((chance.w < renewal) || (length(agent.position) > DISH_RADIUS)) {
        agent.position = placeInDish(chance.yz);
    }
    agents[i] = agent;
    imageAtomicAdd(visits, ivec2(toUv(agent.position) * texels), 1u);
}
