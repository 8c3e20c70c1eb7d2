#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

// What an instrument named `tally` would include: a counter behind an address in two constants.
layout(constant_id = 1000) const uint tally_addressLow = 0;
layout(constant_id = 1001) const uint tally_addressHigh = 0;
layout(buffer_reference, buffer_reference_align = 4) buffer Tally { uint count; };

layout(local_size_x = 8) in;

void main() {
    atomicAdd(Tally(uvec2(tally_addressLow, tally_addressHigh)).count, 1);
}
