// Sums, least and greatest, lane by lane.
#include "_parts.glsl"

shared uvec4 tree[THREADS];

// A NaN wins either way, so that it cannot go unseen.
uint extreme(uint first, uint second) {
    bool isLess = rankOf(first, pc.kind) < rankOf(second, pc.kind);
    bool firstWins = isNan(first, pc.kind) || (!isNan(second, pc.kind) && (isLess == (pc.operation == MIN)));
    return firstWins ? first : second;
}

uvec4 combine(uvec4 a, uvec4 b) {
    if (pc.operation == SUM) return add(a, b);
    return uvec4(extreme(a.x, b.x), extreme(a.y, b.y), extreme(a.z, b.z), extreme(a.w, b.w));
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
