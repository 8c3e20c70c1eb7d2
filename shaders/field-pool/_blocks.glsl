// What the two passes that end a step share. A workgroup has a block of places, and an invocation 32 of them.

const uint BLOCK_WORDS = 128u;
layout(local_size_x = 128) in;

shared uvec2 sums[BLOCK_WORDS];

uint blockAt(uint block) {
    return fieldPool_maskAt(fieldPool_KILLED + 1u, 2u * block);
}

// Leaves in sums[i] the total of `value` over invocations 0 to i.
void scan(uvec2 value) {
    uint i = gl_LocalInvocationIndex;
    sums[i] = value;
    barrier();
    for (uint reach = 1u; reach < BLOCK_WORDS; reach *= 2u) {
        if (i >= reach) value += sums[i - reach];
        barrier();
        sums[i] = value;
        barrier();
    }
}
