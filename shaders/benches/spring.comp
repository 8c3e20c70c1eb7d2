#version 450
// The spring step. Defines say what is done with the speed.
#include "_particles.glsl"
#include "_spring.glsl"

#if defined(PROBE)
{% property "fieldProbe" %}
#elif defined(CHANNELS)
{% property "fieldStats" %}
#endif

// A quarter of the values tie in the midst of the rest, and one in 4,096 is huge.
float hardValue(uint particle, float speed) {
    uint luck = hash(particle);
    if (luck % 4096u == 1u) return (speed - 0.6) * 1e15;
    return luck % 4u == 0u ? 0.6 : speed;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;
    float speed = springStep(i);

#if defined(PROBE)
    fieldProbe(speed);
#elif defined(HARD)
    fieldStatsRecord(0u, hardValue(pc.first + i, speed));
#elif defined(READS)
    fieldStatsRecord(0u, min(speed, 10.0 + fieldStatsRead(0u).mean));
#elif defined(SCATTERED)
    fieldStatsRecord((pc.first + i) % CHANNELS, speed);
#elif defined(CHANNELS)
    vec4 four = speed * vec4(1.0, 1.3, 1.7, 2.3);
#if CHANNELS == 1
    fieldStatsRecord(0u, speed);
#elif CHANNELS == 4
    fieldStatsRecordVec4(0u, four);
#elif CHANNELS == 16 && !defined(CPU) // lavapipe takes minutes to compile sixteen calls
    fieldStatsRecordVec4(0u, four);
    fieldStatsRecordVec4(4u, four * 3.0);
    fieldStatsRecordVec4(8u, four * 5.0);
    fieldStatsRecordVec4(12u, four * 7.0);
#else
    for (uint c = 0u; c < CHANNELS; c++) fieldStatsRecord(c, speed * (1.0 + 0.1 * float(c)));
#endif
#endif
}
