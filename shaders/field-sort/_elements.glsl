// What every pass shares: the 32-bit words that it works on, how many there are, and their order.
// No pass uses a subgroup operation or waits for another workgroup, so they are right on any device.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "field_unroll.glsl"

const uint THREADS = 256u;
layout(local_size_x = THREADS) in;

layout(std430, buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };

const uvec2 NO_ADDRESS = uvec2(0u);

// The kinds of number, as `Kind` has them in Rust.
const uint UINT = 0u;
const uint INT = 1u;
const uint FLOAT = 2u;

const uint SIGN_BIT = 0x80000000u;
const uint INFINITY_BITS = 0x7F800000u;

// A count from the device is cut to what the buffers hold.
uint countOf(uvec2 address, uint most) {
    return address == NO_ADDRESS ? most : min(Words(address).at[0], most);
}

uint divideUp(uint number, uint divisor) {
    return (number + divisor - 1u) / divisor;
}

bool isNan(uint bits, uint kind) {
    return kind == FLOAT && (bits & ~SIGN_BIT) > INFINITY_BITS;
}

// Ranks compare as unsigned integers the way their numbers do. The two zeros are equal, and every NaN comes last.
uint rankOf(uint bits, uint kind) {
    if (kind != FLOAT) return bits ^ (kind == INT ? SIGN_BIT : 0u);
    uint magnitude = bits & ~SIGN_BIT;
    uint rank = bits == magnitude ? SIGN_BIT + magnitude : SIGN_BIT - magnitude;
    return magnitude > INFINITY_BITS ? ~0u : rank;
}
