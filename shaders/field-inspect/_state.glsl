// What an invocation knows from its start, and what every helper that records needs.
#include "_layout.glsl"

layout(constant_id = 904) const uint fieldInspect_addressLow = 0u;
layout(constant_id = 905) const uint fieldInspect_addressHigh = 0u;
#define ADDRESS uvec2(fieldInspect_addressLow, fieldInspect_addressHigh)
#define MEMORY Words(ADDRESS).word
#define HEADER HeaderBlock(ADDRESS).header

const uint NONE = 0xffffffffu;
const uint GOLDEN_RATIO = 0x9e3779b9u;

uint fieldInspectScramble(uint x) {
    x = (x ^ (x >> 16)) * 0x21f0aaadu;
    x = (x ^ (x >> 15)) * 0x735a2d97u;
    return x ^ (x >> 15);
}

uint fieldInspectExtremeLine(const uint record, const uint shard) {
    return record + ((shard % EXTREME_SHARDS) * STRIDE);
}
