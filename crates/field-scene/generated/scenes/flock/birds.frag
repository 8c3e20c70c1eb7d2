#version 450

layout(location = 0) flat in vec4 paint;

layout(location = 0) out vec4 pixel;

void main() {
    pixel = paint;
}
