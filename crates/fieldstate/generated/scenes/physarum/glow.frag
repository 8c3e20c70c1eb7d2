#version 450
// Shows the agents' tracks as threads of light, in a haze that comes from the trail's mip levels.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

layout(binding = 0) uniform sampler2D trail;
uniform float aspect;

const vec3 NIGHT = vec3(0.002, 0.003, 0.008);
const vec3 FAINT_THREAD = vec3(0.02, 0.30, 0.42);
const vec3 BUSY_THREAD = vec3(1.0, 0.46, 0.09);
const vec3 NEAR_HAZE = vec3(0.60, 0.13, 0.08);
const vec3 FAR_HAZE = vec3(0.05, 0.04, 0.20);

// Four samples hide the square texels of a coarse level.
float hazeAt(vec2 place, float level) {
    vec2 reach = 0.5 * exp2(level) / vec2(textureSize(trail, 0));
    float sum = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        vec2 side = (2.0 * vec2(corner % 2, corner / 2)) - 1.0;
        sum += textureLod(trail, place + (side * reach), level).g;
    }
    return 0.25 * sum;
}

void main() {
    // The dish stays round in a picture of any shape.
    vec2 place = 0.5 + ((uv - 0.5) * max(vec2(aspect, 1.0 / aspect), 1.0));
    float track = textureLod(trail, place, 0.0).g;

    vec3 light = NIGHT + (0.55 * track * mix(FAINT_THREAD, BUSY_THREAD, smoothstep(0.15, 1.6, hazeAt(place, 1.0))));
    light += 0.10 * NEAR_HAZE * hazeAt(place, 3.0);
    light += 0.16 * FAR_HAZE * hazeAt(place, 5.0);
    colour = vec4(pow(1.0 - exp(-light), vec3(1.0 / 2.2)), 1.0);
}
