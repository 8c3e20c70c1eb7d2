#version 450

layout(push_constant) uniform Push { vec4 tint; } pc;
layout(location = 0) out vec4 color;

void main() {
    color = pc.tint;
}
