#version 450
#extension GL_EXT_buffer_reference : require
struct Body { vec3 position; double mass; };
layout(buffer_reference) buffer Cell { float value; };
layout(std430) buffer Bodies { Body bodies[]; };
layout(std430) buffer Table { Cell table[]; };
layout(constant_id = 0) const int GAIN = 1;
uniform sampler2D last;
layout(rg16f) uniform image2D next;
uniform float speed = 1.0;

void main() {
    bodies[0].position.z += speed;
    bodies[0].mass *= GAIN;
    table[0].value += bodies[0].position.z + float(bodies[0].mass);
    imageStore(next, ivec2(1, 0), texelFetch(last, ivec2(1, 0), 0) + vec4(1.0, -0.25, 0.0, 0.0));
}
