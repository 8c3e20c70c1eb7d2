#version 450
// The falcon flies through the middle of the flock, overshoots, and comes round again.
#include "sky.glsl"

layout(local_size_x = 1) in;

layout(binding = 0) buffer Hunter { Falcon falcon; };
layout(binding = 1) readonly buffer Total { vec4 total; };

layout(push_constant) uniform Hunt {
    mat4 viewProjection;
    vec4 mouse;
    float birds;
    float time;
    float dt;
};

const float SPEED = 2.2 * CRUISING_SPEED;
const float TURNING = 1.1;
const float TURNING_WHEN_LED = 8.0;

void main() {
    bool isLed = mouse.z > 0.0;
    vec3 weaving = vec3(0.45, 0.15, 0.3) * sin(time * vec3(0.53, 0.91, 0.37));
    // Its prey never stands still, since steering cannot turn it from a point that lies straight behind it.
    vec3 circling = 0.08 * vec3(cos(TURN * time), sin(TURN * time), 0.0);
    vec3 prey = isLed ? pointUnder(mouse.xy, viewProjection) + circling : (total.xyz / birds) + weaving;
    vec3 steering = (isLed ? TURNING_WHEN_LED : TURNING) * directionOf(prey - falcon.place);
    falcon.velocity = SPEED * directionOf(falcon.velocity + (dt * steering));
    falcon.place += dt * falcon.velocity;
}
