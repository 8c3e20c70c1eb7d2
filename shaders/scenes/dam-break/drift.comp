#version 450
// Moves each drop at its new velocity, and changes its density as its neighbours close in or leave.
#include "water.glsl"

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Drops { Drop drops[]; };
layout(binding = 1) writeonly buffer Next { Drop next[]; };
layout(binding = 2) readonly buffer Kicked { vec2 kicked[]; };
layout(binding = 3) writeonly buffer Speeds { float speeds[]; };
layout(binding = 4) readonly buffer Fastest { float fastest; };
layout(binding = 5) buffer Clock { float clock; };

// How quickly ripples in the density are evened out, which would otherwise make the pressure noisy.
const float DIFFUSION = 0.1;
// How the density grows with each metre of depth, when the water is at rest.
const float DENSITY_A_METRE = GRAVITY / (SOUND_SPEED * SOUND_SPEED);
// Spray remembers that it has thinned. If it were taken to be as dense as at rest, the water would swell with each splash.
const float THINNEST = 0.5;
const vec2 WALL_GAP = vec2(0.1 * float(SPACING));

void main() {
    float dt = substepFor(fastest);
    if (gl_GlobalInvocationID.x == 0u) clock += dt;
    uint i = nearOrder(gl_GlobalInvocationID.x);
    if (i >= drops.length()) return;
    Drop drop = drops[i];
    drop.velocity = kicked[i];

    float compression = 0.0;
    float unevenness = 0.0;
    float spin = 0.0;
    for (int number = 0; number < VIEWS; number++) {
        View view = viewOf(drop.position, number);
        if (!view.isNear) continue;
        FieldNeighbour n = nearFrom(view.position);
        while (nearNext(n)) {
            float slope = slopeAt(n.distance2);
            vec2 offset = view.flip * n.offset.xy;
            vec2 relative = (view.flip * kicked[n.index]) - drop.velocity;
            compression -= slope * dot(relative, offset);
            spin += slope * ((offset.x * relative.y) - (offset.y * relative.x));
            float rise = (view.position.y + n.offset.y) - drop.position.y;
            unevenness += slope * (drops[n.index].density - drop.density + (DENSITY_A_METRE * rise));
        }
    }
    drop.density += dt * (compression + (DIFFUSION * SOUND_SPEED * nearRadius() * unevenness));
    drop.density = max(drop.density, THINNEST);
    drop.spin = spin;

    // A lone drop has no pressure to turn it at a wall.
    vec2 wanted = drop.position + (dt * drop.velocity);
    drop.position = clamp(wanted, WALL_GAP, TANK_SIZE - WALL_GAP);
    drop.velocity = mix(drop.velocity, vec2(0.0), notEqual(drop.position, wanted));
    next[i] = drop;
    speeds[i] = length(drop.velocity);
}
