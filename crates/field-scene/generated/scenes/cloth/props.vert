#version 450
// The ball and the floor, each as a mesh of rings.

#include "room.glsl"

layout(push_constant) uniform Look {
    mat4 viewProjection;
    vec3 eye;
    vec3 ball;
    float radius;
} pc;

layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 toEye;
layout(location = 2) flat out vec4 flatPaint;
layout(location = 3) out vec4 tint;

const int RINGS = 48;   // as the scene's `vertices` counts them
const float PI = 3.14159265;
const float FLOOR_RADIUS = 3.0;

void main() {
    int number = gl_VertexIndex / 6;
    vec2 onMesh = vec2(ivec2(number % RINGS, number / RINGS) + cornerOf(gl_VertexIndex)) / float(RINGS);
    vec3 outward = vec3(cos(2.0 * PI * onMesh.x), 0.0, sin(2.0 * PI * onMesh.x));

    vec3 point;
    if (gl_InstanceIndex == 0) {
        normal = (sin(PI * onMesh.y) * outward) + vec3(0.0, cos(PI * onMesh.y), 0.0);
        point = pc.ball + (pc.radius * normal);
        flatPaint = vec4(0.35, 0.5, 0.68, 1.0);
        tint = vec4(1.0);
    } else {
        normal = vec3(0.0, 1.0, 0.0);
        point = (FLOOR_RADIUS * onMesh.y * outward) + vec3(0.0, FLOOR_HEIGHT, 0.0);
        flatPaint = vec4(0.3, 0.32, 0.38, 1.0);
        // The ball shades the floor, which fades into the background.
        float shade = pc.radius > 0.0 ? smoothstep(0.0, 2.2 * pc.radius, distance(point.xz, pc.ball.xz)) : 1.0;
        tint = vec4(vec3(mix(0.25, 1.0, shade)), 1.0 - smoothstep(0.3, 1.0, onMesh.y));
    }
    toEye = pc.eye - point;
    gl_Position = pc.viewProjection * vec4(point, 1.0);
}
