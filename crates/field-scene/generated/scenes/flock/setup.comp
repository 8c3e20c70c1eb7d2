#version 450
// The birds start in a flat, wheeling cloud, with the falcon off to one side.
#include "sky.glsl"
{% property "fieldRandom" %}

layout(local_size_x = 64) in;

layout(binding = 0) writeonly buffer Places { vec4 places[]; };
layout(binding = 1) writeonly buffer Velocities { vec4 velocities[]; };
layout(binding = 2) writeonly buffer Hunter { Falcon falcon; };

const vec3 CLOUD = vec3(0.9, 0.3, 0.7);

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= places.length()) return;
    vec3 inBall = directionOf(fieldRandomNormal(1u, i, 0u).xyz) * pow(fieldRandomUniform(1u, i, 1u).x, 1.0 / 3.0);
    vec3 wheeling = directionOf(vec3(-inBall.z, 0.3 * inBall.x, inBall.x)) + (0.3 * fieldRandomNormal(1u, i, 2u).xyz);
    places[i] = vec4(CLOUD * inBall, 1.0);
    velocities[i] = vec4(CRUISING_SPEED * directionOf(wheeling), 0.0);
    if (i == 0u) falcon = Falcon(vec3(-1.4, 0.4, 0.3), vec3(CRUISING_SPEED, 0.0, 0.0));
}
