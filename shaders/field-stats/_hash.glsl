// Gives each call a hash of the step, the pass, the invocation and the call's number. Twin: src/twins/draw.rs.

// An invocation's calls take their hashes from a congruential sequence of odd numbers, which starts at a random place.
struct FieldStatsSequence {
    bool hasBegun;
    uint state;
    uint ordinal; // of the invocation
};

// What tells an invocation from the others of its pass. It is spread over all the bits, or else two seeds that differ
// little would only swap the sequences of neighbours.
uint fieldStatsImplIdentity(uint ordinal) {
#if defined(GL_COMPUTE_SHADER)
    const uint spreading = 0x2c1b3c6du;
    return ordinal * spreading;
#elif defined(GL_FRAGMENT_SHADER)
    return fieldScramble(fieldScramble(ordinal) + floatBitsToUint(gl_FragCoord.z));
#else
    return fieldScramble(fieldScramble(ordinal) + uint(gl_InstanceIndex));
#endif
}

uint fieldStatsImplNextHash(inout FieldStatsSequence sequence, uint seed, uint bits) {
    const uint multiplier = 0x93d765ddu, mixing = 0x735a2d97u;
    [[dont_flatten]] if (!sequence.hasBegun) {
        sequence.ordinal = FIELD_ORDINAL();
        sequence.state = fieldScramble(fieldStatsImplIdentity(sequence.ordinal) ^ seed) | 1u;
    }
    sequence.hasBegun = true;
    sequence.state *= multiplier;
#ifdef GL_FRAGMENT_SHADER
    // Nothing but their depths and values tells the fragments of one pixel apart.
    return fieldScramble(sequence.state + bits);
#else
    return (sequence.state ^ (sequence.state >> 16)) * mixing;
#endif
}
