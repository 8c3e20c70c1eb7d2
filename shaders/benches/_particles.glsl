#extension GL_EXT_buffer_reference : require
layout(local_size_x = 256) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Step {
    Vec4s state; // written; two a particle: position and age in steps, then velocity
    Vec4s previous;
    Vec4s anchors;
    Vec4s heat;
    uint first; // the number of this slab's first particle
    uint count;
    float dt;
} pc;

uint hash(uint n) {
    n = (n ^ (n >> 16)) * 0x85ebca6bu + 0x9e3779b9u;
    n = (n ^ (n >> 13)) * 0xc2b2ae35u;
    return n ^ (n >> 16);
}
