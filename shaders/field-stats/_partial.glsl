// Combines the values that peers give one channel in one call into a partial. Twin: src/twins/partial.rs.
//
// The sums are integers, so partials add up to the same bits in any order, and the reduce pass can centre them before
// anything is rounded. It takes shuffles alone: NVIDIA's driver 580 can miscompile subgroup arithmetic in a loop.

// With this many peers, each can add one counter of the counts' row or of the sums' row.
const uint FIELD_STATS_TEAM = 2u * FIELD_STATS_ROW;
// A narrower subgroup is most likely on a CPU, which would only run both ways of combining.
const uint FIELD_STATS_FEWEST_WHOLE = 16u;

struct FieldStatsPartial {
    uint finiteLanes, invalidLanes, zeroLanes;
    bool hasTeam;
    uvec2 extremes; // the inverse of the least key, and the greatest key
    uint scale;
    // In the order of a row. Where the subgroup is whole, all four are the one sum that this lane has to add.
    ivec4 sums;
};

float fieldStatsImplPowerOfTwo(int power) { return intBitsToFloat((power + 127) << FIELD_STATS_MANTISSA_BITS); }

// One finite value in a scale's units. Nothing here rounds.
float fieldStatsImplInUnits(uint bits, uint scale) {
    int power = FIELD_STATS_UNIT_BIAS - 2 * int(scale);
    precise float value = uintBitsToFloat(bits);
    // At the lowest scales denormals count, and arithmetic might flush them. So they are first raised by other means.
    const int raising = 64, denormalPower = -149;
    if (2 * int(scale) < raising) {
        uint size = bits & FIELD_STATS_SIZE_BITS;
        bool isDenormal = (size >> FIELD_STATS_MANTISSA_BITS) == 0u;
        float denormal = float(size) * fieldStatsImplPowerOfTwo(denormalPower + raising);
        uint raised = isDenormal ? floatBitsToUint(denormal) : size + (uint(raising) << FIELD_STATS_MANTISSA_BITS);
        value = uintBitsToFloat(raised | (bits - size));
        power -= raising;
    }
    value *= fieldStatsImplPowerOfTwo(power);
    return value;
}

// A value's whole part, its fraction, and the two halves of its whole part's square. The whole part is all there is to
// a value over half of the largest, which is where a variance could cancel.
ivec4 fieldStatsImplTerms(uint bits, uint scale) {
    const int termMask = (1 << FIELD_STATS_TERM_BITS) - 1;
    float inUnits = fieldStatsImplInUnits(bits, scale);
    int whole = int(inUnits), high, low;
    precise float fraction = (inUnits - float(whole)) * float(1 << FIELD_STATS_TERM_BITS);
    imulExtended(whole, whole, high, low);
    int squareHigh = (high << (32u - FIELD_STATS_TERM_BITS)) | int(uint(low) >> FIELD_STATS_TERM_BITS);
    return ivec4(whole, int(fraction), low & termMask, squareHigh);
}

#ifdef GL_COMPUTE_SHADER
// A whole subgroup of finite values for one channel is a butterfly. At first lanes also divide the words between
// them, which saves most shuffles.
uvec2 fieldStatsImplWholeExtremes(uvec2 own) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u;
    uint extreme = max(isOdd ? own.y : own.x, subgroupShuffleXor(isOdd ? own.x : own.y, 1u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 2u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 4u));
    extreme = max(extreme, subgroupShuffleXor(extreme, 8u));
    if (gl_SubgroupSize > 16u) extreme = max(extreme, subgroupShuffleXor(extreme, 16u));
    uint other = subgroupShuffleXor(extreme, 1u);
    return isOdd ? uvec2(other, extreme) : uvec2(extreme, other);
}

// Lane n gets sum n % 4.
int fieldStatsImplWholeSum(ivec4 own) {
    bool isOdd = (fieldStatsImplLane() & 1u) != 0u, takesSquares = (fieldStatsImplLane() & 2u) != 0u;
    ivec2 pair = (takesSquares ? own.zw : own.xy) + subgroupShuffleXor(takesSquares ? own.xy : own.zw, 2u);
    int sum = (isOdd ? pair.y : pair.x) + subgroupShuffleXor(isOdd ? pair.x : pair.y, 1u);
    sum += subgroupShuffleXor(sum, 4u);
    sum += subgroupShuffleXor(sum, 8u);
    if (gl_SubgroupSize > 16u) sum += subgroupShuffleXor(sum, 16u);
    return sum;
}

FieldStatsPartial fieldStatsImplCombineWhole(uint bits) {
    uint key = fieldKey(bits);
    uvec2 extremes = fieldStatsImplWholeExtremes(uvec2(~key, key));
    uint scale = fieldStatsImplScale(extremes), zeroLanes = fieldStatsImplLanesWhere(bits == 0u);
    ivec4 sums = ivec4(fieldStatsImplWholeSum(fieldStatsImplTerms(bits, scale)));
    return FieldStatsPartial(fieldStatsImplAllLanes(), 0u, zeroLanes, true, extremes, scale, sums);
}

// Any other set of peers joins blocks of 1, 2, 4… lanes in pairs. All the peers in a block hold the block's result, so
// any one in the neighbouring block will do as a partner. Where there is none, this gives the lane itself.
uint fieldStatsImplPartner(uint peers, uint blockLanes) {
    uint neighbours = ((1u << blockLanes) - 1u) << ((fieldStatsImplLane() ^ blockLanes) & ~(blockLanes - 1u));
    return (peers & neighbours) != 0u ? uint(findMSB(peers & neighbours)) : fieldStatsImplLane();
}

uvec2 fieldStatsImplJoin(uvec2 extremes, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return extremes;
    return max(extremes, FIELD_STATS_FROM_LANE(extremes, fieldStatsImplPartner(peers, blockLanes)));
}

ivec4 fieldStatsImplJoin(ivec4 sums, uint peers, uint blockLanes) {
    if (gl_SubgroupSize <= blockLanes) return sums;
    uint partner = fieldStatsImplPartner(peers, blockLanes);
    return sums + FIELD_STATS_FROM_LANE(sums, partner) * int(partner != fieldStatsImplLane());
}

#define FIELD_STATS_JOIN_ALL(figure, peers) \
    figure = fieldStatsImplJoin(figure, peers, 1u); \
    figure = fieldStatsImplJoin(figure, peers, 2u); \
    figure = fieldStatsImplJoin(figure, peers, 4u); \
    figure = fieldStatsImplJoin(figure, peers, 8u); \
    figure = fieldStatsImplJoin(figure, peers, 16u)
#else
#define FIELD_STATS_JOIN_ALL(figure, peers)
#endif

// `bits` are zero where the value is not finite. All peers take the same way through this, so none can part.
FieldStatsPartial fieldStatsImplCombine(uint peers, uint bits, bool isFinite) {
    FieldStatsPartial partial;
    partial.finiteLanes = peers & fieldStatsImplLanesWhere(isFinite);
    partial.invalidLanes = peers & ~partial.finiteLanes;
    partial.zeroLanes = partial.finiteLanes & fieldStatsImplLanesWhere(bits == 0u);
    partial.hasTeam = uint(bitCount(peers)) >= FIELD_STATS_TEAM;
    uint key = fieldKey(bits);
    partial.extremes = isFinite ? uvec2(~key, key) : uvec2(0u);
    FIELD_STATS_JOIN_ALL(partial.extremes, peers);
    partial.scale = fieldStatsImplScale(partial.extremes);
    partial.sums = fieldStatsImplTerms(bits, partial.scale);
    FIELD_STATS_JOIN_ALL(partial.sums, peers);
    return partial;
}
