#version 450
// Each pixel asks the grid for the drops around it, and shows the water that they add up to.
#include "water.glsl"

layout(binding = 0) readonly buffer Drops { Drop drops[]; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 pixel;

// The share of a pixel's surroundings that must be water for it to be wet. A lone drop reaches 0.25.
const float SURFACE = 0.19;
const float LAYERS_OF_DYE = 7.0;
const float FREE_FALL_SPEED = SOUND_SPEED / 12.0;
const float GAMMA = 2.2;

const vec3 NIGHT = vec3(0.002, 0.004, 0.012);
const vec3 DUSK = vec3(0.03, 0.018, 0.045);
const vec3 DEEP = vec3(0.0, 0.018, 0.1);
const vec3 SHALLOW = vec3(0.0, 0.27, 0.42);
const vec3 RUSH = vec3(0.1, 0.55, 0.6);
const vec3 WHIRL = vec3(1.0, 0.5, 0.22);
const vec3 FOAM = vec3(0.85, 0.95, 1.0);

struct Water {
    float fill;   // 1 deep in the water, and 0 in the air
    vec2 inwards; // the gradient of that
    float dye;
    float stripe;
    float speed;
    float spin;
};

Water waterAt(vec2 position) {
    Water sum = Water(0.0, vec2(0.0), 0.0, 0.0, 0.0, 0.0);
    for (int number = 0; number < VIEWS; number++) {
        View view = viewOf(position, number);
        if (!view.isNear) continue;
        FieldNeighbour n = nearFrom(view.position);
        while (nearNext(n)) {
            Drop drop = drops[n.index];
            float weight = weightAt(n.distance2);
            sum.fill += weight;
            sum.inwards += slopeAt(n.distance2) * view.flip * n.offset.xy;
            sum.dye += weight * drop.dye;
            sum.stripe += weight * cos(2.0 * PI * LAYERS_OF_DYE * drop.dye);
            sum.speed += weight * length(drop.velocity);
            sum.spin += weight * drop.spin;
        }
    }
    float share = 1.0 / max(sum.fill, 1e-6);
    return Water(sum.fill, sum.inwards * nearRadius(), sum.dye * share, sum.stripe * share, sum.speed * share, sum.spin * share);
}

vec3 colourOf(Water water) {
    vec3 colour = mix(DEEP, SHALLOW, water.dye * water.dye) * (1.0 + (0.35 * water.stripe));
    colour += 0.5 * RUSH * smoothstep(0.3, 2.2, water.speed / FREE_FALL_SPEED);
    // Eddies get tighter as the drops get smaller, so this measures them across a radius.
    colour += 0.6 * WHIRL * smoothstep(0.12, 0.7, abs(water.spin) * nearRadius() / FREE_FALL_SPEED);
    float thinness = 1.0 - smoothstep(SURFACE, 0.85, water.fill);
    float lit = clamp(0.55 - (0.35 * water.inwards.y) + (0.15 * water.inwards.x), 0.0, 1.0);
    return mix(colour, FOAM * lit, thinness * thinness);
}

void main() {
    vec2 place = vec2(uv.x, 1.0 - uv.y);
    Water water = waterAt(place * TANK_SIZE);
    vec3 sky = mix(DUSK, NIGHT, smoothstep(0.0, 1.1, length((place - vec2(0.62, 0.05)) * vec2(1.1, 1.0))));
    float edge = clamp(fwidth(water.fill), 0.01, SURFACE);
    float wetness = smoothstep(SURFACE - edge, SURFACE + edge, water.fill);
    pixel = vec4(pow(mix(sky, colourOf(water), wetness), vec3(1.0 / GAMMA)), 1.0);
}
