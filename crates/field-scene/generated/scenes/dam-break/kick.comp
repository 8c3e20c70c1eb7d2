#version 450
// Pressure, viscosity, the force in the slot and the mouse change each drop's velocity.
#include "water.glsl"

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Drops { Drop drops[]; };
layout(binding = 1) writeonly buffer Kicked { vec2 kicked[]; };
layout(binding = 2) readonly buffer Fastest { float fastest; };
layout(binding = 3) readonly buffer Clock { float clock; };

layout(push_constant) uniform Controls {
    vec4 mouse;
    float viscosity;
};

const float HAND_REACH = 0.12 * TANK_SIZE.x;
const float HAND_STRENGTH = 6.0 * GRAVITY;
const float HAND_DRAG = 6.0;

{{ stack.auto.force }}

vec2 pullOfHand(Drop drop) {
    vec2 toHand = ((vec2(mouse.x, 1.0 - mouse.y) * TANK_SIZE) - drop.position) / HAND_REACH;
    float grip = 1.0 - smoothstep(0.6, 1.0, length(toHand));
    return grip * (((mouse.z - mouse.w) * HAND_STRENGTH * toHand) - (mouse.z * HAND_DRAG * drop.velocity));
}

void main() {
    // In cell order, neighbouring threads have much the same neighbours.
    uint i = nearOrder(gl_GlobalInvocationID.x);
    if (i >= drops.length()) return;
    Drop drop = drops[i];
    vec2 outerForce = force(vec4(drop.position, clock, 0.0)).xy;
    float ownPressure = pressureOf(drop.density);
    float thickness = viscosity * SOUND_SPEED * 0.5 * nearRadius();
    float softening = 0.01 * DROP_MASS;

    vec2 acceleration = outerForce + pullOfHand(drop);
    for (int number = 0; number < VIEWS; number++) {
        View view = viewOf(drop.position, number);
        if (!view.isNear) continue;
        FieldNeighbour n = nearFrom(view.position);
        while (nearNext(n)) {
            Drop other = drops[n.index];
            vec2 offset = view.flip * n.offset.xy;
            // A reflection below the floor lies deeper than its drop, and so is under more pressure.
            vec2 toReflection = (drop.position + offset) - other.position;
            float otherPressure = max(pressureOf(other.density) + dot(outerForce, toReflection), 0.0);
            float parting = dot((view.flip * other.velocity) - drop.velocity, offset) / (n.distance2 + softening);
            float push = (ownPressure + otherPressure - (thickness * parting)) / (drop.density * other.density);
            acceleration -= push * slopeAt(n.distance2) * offset;
        }
    }
    kicked[i] = drop.velocity + (substepFor(fastest) * acceleration);
}
