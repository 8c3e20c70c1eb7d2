#version 450
// The spring step over a pool. In each hundred of the living, one dies and one is born at every step.
// Here pc.first is the step.
#include "_particles.glsl"
#include "_spring.glsl"
{% property "fieldPool" %}

void main() {
    uint n = gl_GlobalInvocationID.x, living = fieldPoolCount();
    if (n >= living) return;
    uint place = fieldPoolPlace(n), hundred = n / 100u;
    float speed = springStep(place);
    if (hundred >= living / 100u || n % 100u != hash(hundred + hash(pc.first)) % 100u) return;

    fieldPoolKill(fieldPoolId(place));
    uvec2 child;
    if (fieldPoolSpawnNth(hundred, child)) {
        vec4 anchor = vec4(vec3(hash(n), hash(n + 1u), hash(n + 2u)) / 4294967296.0 - 0.5, 0.0);
        pc.anchors.a[child.x] = pc.state.a[2u * child.x] = anchor;
        pc.state.a[2u * child.x + 1u] = vec4(anchor.yzx, 0.0);
        pc.heat.a[child.x] = vec4(speed);
    }
}
