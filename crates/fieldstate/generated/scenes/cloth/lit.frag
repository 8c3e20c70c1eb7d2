#version 450
// A warm lamp and a cool sky, on whichever side of a surface faces the camera.

layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 toEye;
layout(location = 2) flat in vec4 flatPaint;
layout(location = 3) in vec4 tint;

layout(location = 0) out vec4 pixel;

const vec3 TO_LAMP = normalize(vec3(-0.35, 0.75, 0.6));
const vec3 LAMP = vec3(0.95, 0.87, 0.76);
const vec3 SKY = vec3(0.13, 0.16, 0.23);
const float GAMMA = 2.2;

void main() {
    vec3 facing = faceforward(normal, -toEye, normal) / max(length(normal), 1e-12);
    vec3 light = (LAMP * max(dot(facing, TO_LAMP), 0.0)) + (SKY * (0.65 + (0.35 * facing.y)));
    float sheen = 0.05 * pow(max(dot(facing, normalize(TO_LAMP + normalize(toEye))), 0.0), 30.0);
    vec4 paint = flatPaint * tint;
    pixel = vec4(pow((pow(paint.rgb, vec3(GAMMA)) * light) + sheen, vec3(1.0 / GAMMA)), paint.a);
}
