#version 450
#extension GL_EXT_buffer_reference : require
// Shows each value of a buffer to an instrument.
layout(local_size_x = 256) in;

layout(std430, buffer_reference) readonly buffer Floats { float a[]; };
layout(push_constant) uniform Push { Floats values; uint count; } pc;

{% property "fieldIndex" %}
#ifdef PROBE
{% property "fieldProbe" %}
#define RECORD(value) fieldProbe(value)
#else
{% property "fieldStats" %}
#define RECORD(value) fieldStatsRecord(0u, value)
#endif

void main() {
    uint i = fieldIndex();
    if (i < pc.count) RECORD(pc.values.a[i]);
}
