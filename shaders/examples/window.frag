#version 450

layout(location = 0) in vec3 colour;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(colour, 0.6);
}
