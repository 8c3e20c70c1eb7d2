#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
// Adds its own index to each element of a buffer that may be longer than 4 GiB.
layout(local_size_x = 256) in;

layout(std430, buffer_reference) buffer Quad { uvec4 value; };
layout(push_constant) uniform Push { uvec2 quads; uint count; } pc;

{% property "fieldIndex" %}

const uint QUAD_BYTES = 16u;

void main() {
    uint i = fieldIndex();
    if (i >= pc.count) return;
    // An array's index is only sure to reach 4 GiB, so the element's address is worked out in 64 bits.
    uvec2 offset;
    umulExtended(i, QUAD_BYTES, offset.y, offset.x);
    uint carry, low = uaddCarry(pc.quads.x, offset.x, carry);
    Quad(uvec2(low, pc.quads.y + offset.y + carry)).value += i;
}
