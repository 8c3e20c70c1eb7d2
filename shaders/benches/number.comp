#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
// Adds its own index to each element of a buffer that may be longer than 4 GiB.
layout(local_size_x = 256) in;

layout(std430, buffer_reference) buffer Quads { uvec4 a[]; };
layout(push_constant) uniform Push { Quads quads; uint count; bool byAddress; } pc;

{% property "fieldIndex" %}

void main() {
    uint i = fieldIndex();
    if (i >= pc.count) return;
    if (pc.byAddress) {
        uvec2 base = uvec2(pc.quads);
        uint carry, low = uaddCarry(base.x, i << 4, carry);
        Quads(uvec2(low, base.y + (i >> 28) + carry)).a[0] += i;
    } else {
        pc.quads.a[i] += i;
    }
}
