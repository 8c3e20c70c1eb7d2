#version 450
// The evening sky and a line of hills, by the direction in which each pixel looks.

layout(push_constant) uniform Look {
    mat4 viewProjection;
    vec3 eye;
};

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 pixel;

const vec3 TO_SUN = normalize(vec3(0.33, 0.012, -1.0));
const vec3 HORIZON = vec3(1.0, 0.42, 0.14);
const vec3 ROSE = vec3(0.72, 0.33, 0.3);
const vec3 LILAC = vec3(0.27, 0.24, 0.42);
const vec3 ZENITH = vec3(0.05, 0.09, 0.24);
const vec3 SUN = vec3(1.0, 0.72, 0.36);
const vec3 LAND = vec3(0.012, 0.009, 0.022);
const float GAMMA = 2.2;

float ridgeAt(float bearing, float seed) {
    return dot(sin((bearing * vec4(5.0, 11.0, 23.0, 59.0)) + (seed * vec4(1.0, 2.3, 4.1, 7.7))), vec4(0.011, 0.006, 0.0025, 0.0008));
}

void main() {
    vec4 point = inverse(viewProjection) * vec4((2.0 * uv) - 1.0, 0.5, 1.0);
    vec3 gaze = normalize((point.xyz / point.w) - eye);
    float bearing = atan(gaze.x, -gaze.z);
    float fromSun = distance(gaze, TO_SUN);

    vec3 colour = mix(HORIZON, ROSE, smoothstep(-0.02, 0.16, gaze.y));
    colour = mix(colour, LILAC, smoothstep(0.06, 0.4, gaze.y));
    colour = mix(colour, ZENITH, smoothstep(0.25, 0.85, gaze.y));
    colour += SUN * ((0.6 * exp(-7.0 * fromSun)) + (1.5 * (1.0 - smoothstep(0.018, 0.021, fromSun))));

    // Each ridge is lower, nearer and less hazy than the one before.
    for (float ridge = 0.0; ridge < 3.0; ridge++) {
        float above = gaze.y + (0.022 * ridge) - ridgeAt(bearing, ridge + 1.0);
        colour = mix(mix(LAND, 0.3 * ROSE, 0.6 * exp(-1.6 * ridge)), colour, smoothstep(-0.0006, 0.0006, above));
    }
    pixel = vec4(pow(colour, vec3(1.0 / GAMMA)), 1.0);
}
