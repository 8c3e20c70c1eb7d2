#version 450
// Each invocation records a NaN, a zero, and then whole numbers that end on its number of calls.
layout(local_size_x = 256) in;

layout(push_constant) uniform Push { uint calls; } pc;

#ifdef PROBE
{% property "fieldProbe" %}
#define RECORD(value) fieldProbe(value)
#else
{% property "fieldStats" %}
#define RECORD(value) fieldStatsRecord(0u, value)
#endif

void main() {
    for (uint call = 1u; call <= pc.calls; call++) {
        RECORD(call == 1u ? uintBitsToFloat(0x7fc00000u) : call == 2u ? 0.0 : float(call));
    }
}
