#version 450
#extension GL_EXT_buffer_reference : require
layout(constant_id = 0) const uint GAIN = 1;
layout(buffer_reference) buffer Cells { float a[]; };
struct Body { vec3 position; float mass; };
layout(binding = 0) buffer Bodies { Body bodies[]; };
layout(binding = 1, r32f) uniform image2D heat;
layout(push_constant) uniform Push { Cells last; vec2 weights; uint step; };
{{ stack.auto.force }}

void main() {
    float mass = last.a[step] * weights.x * GAIN;
    bodies[0].mass = force(vec4(mass)).x;
    imageStore(heat, ivec2(0), vec4(mass));
}
