#version 450
// Every body pulls on every other. The hardest pull of one step sets the length of the next.
layout(local_size_x = 64) in;

struct Body { vec2 position, velocity; };
layout(binding = 0) readonly buffer Previous { Body a[]; } previous;
layout(binding = 1) writeonly buffer Next { Body a[]; } next;
layout(binding = 2) buffer Time { float now, dt; } time;
layout(push_constant) uniform Step { float softening, accuracy; } pc;

{% property "fieldStats" %}

void main() {
    uint i = gl_GlobalInvocationID.x, count = previous.a.length();
    if (i >= count) return;

    Body body = previous.a[i];
    vec2 pull = vec2(0);
    for (uint j = 0; j < count; j++) {
        vec2 apart = previous.a[j].position - body.position;
        float nearness = inversesqrt(dot(apart, apart) + pc.softening * pc.softening);
        pull += apart * (nearness * nearness * nearness);
    }
    pull /= float(count); // the masses add up to 1
    fieldStatsRecord(0, length(pull));

    // Every invocation reads the same figure. It is 0 in the first step, which so only measures.
    float hardest = fieldStatsRead(0).max;
    float dt = hardest > 0.0 ? pc.accuracy * sqrt(pc.softening / hardest) : 0.0;
    body.velocity += pull * dt;
    body.position += body.velocity * dt;
    next.a[i] = body;
    if (i == 0) {
        time.now += dt;
        time.dt = dt;
    }
}
