// Sums, least and greatest, lane by lane.
#include "_parts.glsl"

shared uvec4 tree[THREADS];

// The higher claim wins. A NaN has the highest either way, so that it cannot go unseen.
uvec4 claimsOf(uvec4 bits) {
    uint reversal = pc.operation == MIN ? ~0u : 0u;
    if (pc.kind != FLOAT) return bits ^ flippedBits(pc.kind) ^ reversal;
    uvec4 ranks = uvec4(rankOfFloat(bits.x), rankOfFloat(bits.y), rankOfFloat(bits.z), rankOfFloat(bits.w));
    return mix(ranks ^ reversal, ranks, equal(ranks, uvec4(~0u)));
}

uvec4 combine(uvec4 a, uvec4 b) {
    if (pc.operation == SUM) return add(a, b);
    return mix(a, b, lessThan(claimsOf(a), claimsOf(b)));
}

// Every thread must call it, and the first gets the result.
uvec4 combineWorkgroup(uvec4 own) {
    uint thread = gl_LocalInvocationIndex;
    for (uint threads = THREADS / 2u; threads > 0u; threads /= 2u) {
        if (thread >= threads && thread < 2u * threads) tree[thread] = own;
        barrier();
        if (thread < threads) own = combine(own, tree[thread + threads]);
    }
    return own;
}

// Leaves the result for one element in the first `pc.lanes` lanes.
uvec4 foldLanes(uvec4 quad) {
    for (uint lanes = 4u; lanes > pc.lanes; lanes /= 2u) quad = combine(quad, lanes == 4u ? quad.zwzw : quad.yyyy);
    return quad;
}
