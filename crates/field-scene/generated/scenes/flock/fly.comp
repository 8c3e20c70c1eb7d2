#version 450
// Each bird keeps its distance from its neighbours, flies as they do, flees the falcon, and stays near the roost.
#include "sky.glsl"
{% property "near" %}
{% property "company" %}
{% property "order" %}
{% property "speed" %}

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer LastVelocities { vec4 lastVelocities[]; };
layout(binding = 1) writeonly buffer Places { vec4 places[]; };
layout(binding = 2) writeonly buffer Velocities { vec4 velocities[]; };
layout(binding = 3) readonly buffer Hunter { Falcon falcon; };

layout(push_constant) uniform Flight {
    mat4 viewProjection;
    vec4 mouse;
    float time;
    float dt;
    float alignment;
    float wind;
    float fear;
};

// The half axes of the space over the roost.
const vec3 ROOST = vec3(0.9, 0.4, 0.6);
const float HOMING = 0.9;
const float SPACING_STRENGTH = 0.05;
const float ESCAPE = 5.0;
const float LURE = 0.8;
// These are rates, in 1 / seconds.
const float RETURN_TO_CRUISING = 2.5;
const float CALMING = 2.5;
// The share of its neighbours' fright that a bird catches, which sends waves through the flock.
const float CONTAGION = 0.97;

{{ stack.auto.force }}

// Slow, broad eddies. Each lane is the same all along its own axis, so they neither gather birds nor part them.
vec3 windAt(vec3 place) {
    vec3 drift = time * vec3(0.31, 0.23, 0.41);
    return sin((3.1 * place.yzx) + drift) + cos((2.3 * place.zxy) - drift.yzx) + (0.5 * sin((6.7 * place.zxy) + (2.0 * drift)));
}

void main() {
    // In cell order, neighbouring threads have much the same neighbours.
    uint rank = gl_GlobalInvocationID.x;
    uint i = nearOrder(rank);
    if (i >= places.length()) return;
    vec3 place = nearPosition(rank);
    vec3 velocity = lastVelocities[i].xyz;

    vec3 pull = vec3(0.0);
    vec4 sum = vec4(0.0);
    float seen = 0.0;
    FieldNeighbour n = nearFrom(place);
    while (nearNext(n)) {
        float perLength = inversesqrt(max(n.distance2, 1e-12));
        pull += force(vec4(n.offset * perLength, n.distance2 * perLength / nearRadius())).xyz;
        sum += lastVelocities[n.index];
        seen += 1.0;
    }
    // The bird is its own neighbour.
    vec4 mean = sum / max(seen, 1.0);

    vec3 fromFalcon = place - falcon.place;
    float danger = 1.0 - smoothstep(0.0, fear + 1e-6, length(fromFalcon));
    vec3 acceleration = (SPACING_STRENGTH / nearRadius() * pull) + (alignment * (mean.xyz - velocity));
    acceleration += wind * windAt(place);
    acceleration += ESCAPE * danger * directionOf(fromFalcon);
    acceleration -= HOMING * max(length(place / ROOST) - 0.6, 0.0) * directionOf(place / (ROOST * ROOST));
    acceleration += RETURN_TO_CRUISING * ((CRUISING_SPEED * directionOf(velocity)) - velocity);
    if (mouse.w > 0.0) acceleration += LURE * directionOf(pointUnder(mouse.xy, viewProjection) - place);

    velocity += dt * acceleration;
    float fright = max(danger, max(lastVelocities[i].w * (1.0 - (dt * CALMING)), CONTAGION * mean.w));
    places[i] = vec4(place + (dt * velocity), 1.0);
    velocities[i] = vec4(velocity, fright);
    company(max(seen - 1.0, 0.0));
    order(min(length(mean.xyz) / max(length(velocity), CRUISING_SPEED), 1.0));
    speed(length(velocity));
}
