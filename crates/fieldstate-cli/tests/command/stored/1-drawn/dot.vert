#version 450
layout(push_constant) uniform Place { float x; } pc;

void main() {
    gl_PointSize = 1.0;
    gl_Position = vec4(pc.x, 0, 0, 1);
}
