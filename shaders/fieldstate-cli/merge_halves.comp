#version 450
// Gives both halves of a ping-pong, and the record of what they last agreed on, whatever has changed in either.
#extension GL_EXT_buffer_reference : require
{% property "fieldIndex" %}

layout(local_size_x = 256) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint word[]; };
layout(push_constant) uniform Merge { Words agreed; Words previous; Words current; uint count; } merge;

void main() {
    uint i = fieldIndex();
    if (i >= merge.count) return;
    uint current = merge.current.word[i];
    uint merged = current == merge.agreed.word[i] ? merge.previous.word[i] : current;
    merge.agreed.word[i] = merged;
    merge.previous.word[i] = merged;
    merge.current.word[i] = merged;
}
