#version 450
// Gives both halves of a ping-pong, and the record of what they last agreed on, whatever has changed in either.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
{% property "fieldIndex" %}

layout(local_size_x = 256) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint word[]; };
layout(push_constant) uniform Merge { Words agreed; Words previous; Words current; uint count; } merge;

// The buffer from word `i` on. It may be larger than the 4 GiB that an index can reach.
Words from(Words words, uint i) {
    uvec2 address = uvec2(words);
    uint carry, low = uaddCarry(address.x, i << 2, carry);
    return Words(uvec2(low, address.y + (i >> 30) + carry));
}

void main() {
    uint i = fieldIndex();
    if (i >= merge.count) return;
    Words agreed = from(merge.agreed, i), previous = from(merge.previous, i), current = from(merge.current, i);
    uint merged = current.word[0] == agreed.word[0] ? previous.word[0] : current.word[0];
    agreed.word[0] = merged;
    previous.word[0] = merged;
    current.word[0] = merged;
}
