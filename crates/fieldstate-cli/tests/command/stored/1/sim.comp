#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Next { float a[]; } next;
layout(binding = 1) buffer Last { float a[]; } last;
layout(binding = 2) buffer Smoothed { float mean; } smoothed;
layout(push_constant) uniform Step { uint step; float gain; } pc;
{% property "fieldProbe" %}
{% property "fieldStats" %}
{% property "cells" %}
{{ stack.auto.force }}

void main() {
    uint i = gl_GlobalInvocationID.x;
    next.a[i] = last.a[i] + pc.gain * force(vec4(0)).x;
    fieldStatsRecord(0, next.a[i]);
    fieldProbe(pc.step == 1 && i == 2 ? uintBitsToFloat(0x7f800000u) : 0.0);
    if (i > 0) return;
    smoothed.mean = fieldStatsSmoothedMean(0, 0, 1.0);
    uvec2 id;
    cellsSpawnNth(0, id);
}
