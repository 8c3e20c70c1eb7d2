// What every pass shares: the 32-bit words that it works on, how many there are, and their order.
// No pass uses a subgroup operation or waits for another workgroup, so they are right on any device.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

const uint THREADS = 256u;
layout(local_size_x = THREADS) in;

layout(std430, buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };

// By way of the address, as SwiftShader crashes on a cast from one reference to another.
#define wordsOf(quads) Words(uvec2(quads))

// Some drivers run loads that no invocation reaches, so every address that a pass is given can be read.
struct Count {
    uvec2 address;
    uint isOnDevice;
    uint most;
};

// The kinds of number, as `Kind` has them in Rust.
const uint UINT = 0u;
const uint INT = 1u;
const uint FLOAT = 2u;

const uint SIGN_BIT = 0x80000000u;
const uint INFINITY_BITS = 0x7F800000u;

// A count from the device is cut to what the buffers hold.
uint valueOf(Count count) {
    return count.isOnDevice != 0u ? min(Words(count.address).at[0], count.most) : count.most;
}

uint divideUp(uint number, uint divisor) {
    return (number + divisor - 1u) / divisor;
}

// Ranks compare as unsigned integers the way their numbers do. The two zeros are equal, and every NaN comes last.
uint rankOfFloat(uint bits) {
    uint magnitude = bits & ~SIGN_BIT;
    uint rank = bits == magnitude ? SIGN_BIT + magnitude : SIGN_BIT - magnitude;
    return magnitude > INFINITY_BITS ? ~0u : rank;
}

// An integer's rank is its bits with these flipped.
uint flippedBits(uint kind) {
    return kind == INT ? SIGN_BIT : 0u;
}
