// What the shaders of the reduce pass share: their arguments, and the stages, each of which uses only those above it.
#include "field_unroll.glsl"
#include "_workgroup.glsl"
#include "field_lanes.glsl"
#define FIELD_STATS_COHERENT coherent
#include "_layout.glsl"

layout(std430, push_constant) uniform Push {
    FieldStatsBank bank; // the header may already name the next step's
    uvec2 header;
    uvec2 snapshot;      // where a copy of the results goes, or zero
    uvec2 step;
    uint epoch;
    // Where each round has dispatches of its own: its number from 0, and how many workgroups count.
    uint roundNumber, countingGroups;
} pc;

#define HEADER FieldStatsHeader(pc.header)
#define STREAMS FieldStatsStreams(pc.bank.streams)
#define TALLIES FieldStatsTallies(pc.bank.tallies)

FieldStatsResult resultOf(uint channel) { return FieldStatsResult(fieldStatsImplResultAt(HEADER.results, HEADER.targets, channel)); }
FieldStatsResult snapshotOf(uint channel) { return FieldStatsResult(fieldStatsImplResultAt(pc.snapshot, HEADER.targets, channel)); }
bool hasSnapshot() { return pc.snapshot != uvec2(0u); }

uint bitsOfKey(uint key) { return key ^ ((key >> 31) != 0u ? 0x80000000u : 0xffffffffu); }

#include "_census.glsl"
#include "_tiles.glsl"
#include "_bins.glsl"
#include "_targets.glsl"
#include "_zones.glsl"
#include "_count.glsl"
#include "_narrow.glsl"
#include "_sort.glsl"
#include "_scratch.glsl"
#include "_sketch.glsl"
#include "_slots.glsl"
#include "_publish.glsl"
#include "_wide.glsl"
#include "_figures.glsl"
