#version 450
// Gives the probes their values, once a step.
#include "water.glsl"
{% property "pressure" %}
{% property "speed" %}
{% property "substep" %}

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Drops { Drop drops[]; };
layout(binding = 1) readonly buffer Fastest { float fastest; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= drops.length()) return;
    pressure(pressureOf(drops[i].density));
    speed(length(drops[i].velocity));
    if (i == 0u) substep(1000.0 * substepFor(fastest));
}
