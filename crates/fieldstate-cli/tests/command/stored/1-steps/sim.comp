#version 450
layout(std430) buffer Next { float next; };
layout(std430) readonly buffer Last { float last; };
layout(std430) buffer Sum { uint sum; };
layout(push_constant) uniform Push { vec3 eye; uint serial; vec2 weights; };

void main() {
    next = (weights.x * last) + (weights.y * float(serial)) + eye.z;
    sum += serial;
}
