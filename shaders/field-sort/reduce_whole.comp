#version 450
// The second pass of a reduction: one workgroup combines the parts' results.
#include "_reduction.glsl"

void main() {
    uint parts = divide().parts;
    uvec4 result = uvec4(pc.identity);
    for (uint part = gl_LocalInvocationIndex; part < parts; part += THREADS) {
        result = combine(result, pc.partResults.at[part]);
    }
    result = combineWorkgroup(result);
    if (gl_LocalInvocationIndex != 0u) return;
    for (uint lane = 0u; lane < pc.lanes; lane++) wordsOf(pc.target).at[lane] = result[lane];
}
