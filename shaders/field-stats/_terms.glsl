// What one finite value adds to a partial's sums. Twin: src/twins/partial.rs.
//
// The terms are integers, so partials add up to the same bits in any order, and the reduce pass can centre them before
// anything is rounded.

float fieldStatsImplPowerOfTwo(int power) { return intBitsToFloat((power + 127) << FIELD_STATS_MANTISSA_BITS); }

// Below this scale values are tiny: they may be denormals, which arithmetic can flush, or need a factor beyond any float.
const uint FIELD_STATS_FIRST_ORDINARY_SCALE = 32u;

// The nearest whole number of units, at a scale that is not tiny. A value over half of the partial's largest is exact,
// and only there could a variance cancel.
int fieldStatsImplOrdinaryUnits(uint bits, uint scale) {
    precise float units = uintBitsToFloat(bits) * fieldStatsImplPowerOfTwo(FIELD_STATS_UNIT_BIAS - 2 * int(scale));
    return int(roundEven(units));
}

// The same at any scale. Tiny values are first raised by other means than arithmetic.
int fieldStatsImplUnits(uint bits, uint scale) {
    const uint octavesRaised = 2u * FIELD_STATS_FIRST_ORDINARY_SCALE;
    const int denormalPower = -149;
    if (scale < FIELD_STATS_FIRST_ORDINARY_SCALE) {
        uint size = bits & FIELD_STATS_SIZE_BITS;
        bool isDenormal = (size >> FIELD_STATS_MANTISSA_BITS) == 0u;
        float denormal = float(size) * fieldStatsImplPowerOfTwo(denormalPower + int(octavesRaised));
        uint raised = isDenormal ? floatBitsToUint(denormal) : size + (octavesRaised << FIELD_STATS_MANTISSA_BITS);
        bits = raised | (bits - size);
        scale += FIELD_STATS_FIRST_ORDINARY_SCALE;
    }
    return fieldStatsImplOrdinaryUnits(bits, scale);
}

// In the order of a row's columns: the units, and their square cut in two.
ivec3 fieldStatsImplTerms(int units) {
    const int termMask = (1 << FIELD_STATS_TERM_BITS) - 1;
    int high, low;
    imulExtended(units, units, high, low);
    int squareHigh = (high << (32u - FIELD_STATS_TERM_BITS)) | int(uint(low) >> FIELD_STATS_TERM_BITS);
    return ivec3(units, low & termMask, squareHigh);
}
