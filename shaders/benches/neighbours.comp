#version 450
// The query of the density job: each point sums a weight over its neighbours.
#extension GL_EXT_buffer_reference : require
{% property "near" %}
layout(local_size_x = 128) in;

layout(std430, buffer_reference) writeonly buffer Densities { float a[]; };

layout(push_constant) uniform Step {
    Densities densities;
    float inverseRadius2;
} pc;

void main() {
    uint rank = gl_GlobalInvocationID.x;
    if (rank >= nearCount()) return;
    float density = 0.0;
    FieldNeighbour n = nearFrom(nearPosition(rank));
    while (nearNext(n)) {
        float weight = 1.0 - (n.distance2 * pc.inverseRadius2);
        density += weight * weight * weight;
    }
    pc.densities.a[nearOrder(rank)] = density;
}
