#version 450
// Two beating wings for each bird, and last for the falcon.
#include "sky.glsl"

layout(binding = 0) readonly buffer Places { vec4 places[]; };
layout(binding = 1) readonly buffer Velocities { vec4 velocities[]; };
layout(binding = 2) readonly buffer Hunter { Falcon falcon; };

layout(push_constant) uniform Look {
    mat4 viewProjection;
    vec3 eye;
    float time;
    float sight;
    float height; // of the picture, in pixels
};

layout(location = 0) flat out vec4 paint;

// A wing's corners, as how far each is ahead and out to the side.
const vec2 WING[3] = vec2[](vec2(0.6, 0.0), vec2(-0.45, 0.0), vec2(-0.35, 1.0));
const float WING_A_SIGHT = 0.12;
const float FALCON_WING = 0.05;
const float BEATS_A_SECOND = 3.0;
// A wing that would be shorter than this many pixels is drawn at this length, and fainter.
const float FEWEST_PIXELS = 2.0;

const vec3 STARLING = vec3(0.05, 0.035, 0.08);
const vec3 FRIGHTENED = vec3(1.0, 0.86, 0.62);
const vec3 FALCON = vec3(0.3, 0.04, 0.03);

void main() {
    uint i = uint(gl_VertexIndex) / 6u;
    bool isFalcon = i >= places.length();
    uint bird = isFalcon ? 0u : i;
    vec3 place = isFalcon ? falcon.place : places[bird].xyz;
    vec4 velocity = isFalcon ? vec4(falcon.velocity, 0.0) : velocities[bird];

    vec3 ahead = directionOf(velocity.xyz);
    vec3 sideways = directionOf(cross(ahead, vec3(0.0, 1.0, 0.0)));
    vec3 up = cross(sideways, ahead);
    float beat = 0.2 + (0.8 * sin(TURN * ((BEATS_A_SECOND * time) + fract(0.618034 * float(i % 4096u)))));
    vec3 outwards = ((gl_VertexIndex % 6 < 3 ? 1.0 : -1.0) * cos(beat) * sideways) + (sin(beat) * up);

    float wing = isFalcon ? FALCON_WING : WING_A_SIGHT * sight;
    float zoom = length(transpose(viewProjection)[1].xyz);
    float drawn = max(wing, FEWEST_PIXELS * 2.0 * distance(place, eye) / (zoom * height));
    vec2 corner = WING[gl_VertexIndex % 3];
    gl_Position = viewProjection * vec4(place + (drawn * ((corner.x * ahead) + (corner.y * outwards))), 1.0);

    vec3 colour = isFalcon ? FALCON : mix(STARLING, FRIGHTENED, smoothstep(0.1, 0.6, velocity.w));
    paint = vec4(colour, isFalcon ? 1.0 : 0.85 * pow(wing / drawn, 3.0));
}
