#version 450
// A soft round dot.

layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 colour;

layout(location = 0) out vec4 pixel;

void main() {
    float edge = max(1.0 - dot(corner, corner), 0.0);
    pixel = vec4(colour * edge * edge, 1.0);
}
