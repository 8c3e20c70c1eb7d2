#version 450
// Moves the values of an unfinished step into a larger pool. Each row of workgroups takes one page.

// A workgroup's values make one partial, so it is no wider than the widest that the pool leaves room for.
layout(local_size_x = 128) in;
#include "field_lanes.glsl"
#include "_layout.glsl"
#include "_reserve.glsl"

layout(std430, push_constant) uniform Push {
    FieldStatsPool old, larger;
    FieldWords counters;
} pc;

shared uint place;

void main() {
    uint page = gl_WorkGroupID.y, shard = (page + gl_WorkGroupID.x) % FIELD_STATS_SHARDS;
    uint channel = pc.old.channels == 1u ? 0u : FieldWords(pc.old.tables).word[fieldStatsImplPage(pc.old, page) + FIELD_STATS_OWNER] - 1u;
    uint values = fieldStatsImplPageValues(pc.old, page), width = gl_WorkGroupSize.x, rank = gl_LocalInvocationIndex;
    for (uint first = gl_WorkGroupID.x * width; first < values; first += gl_NumWorkGroups.x * width) {
        uint count = min(values - first, width);
        if (rank == 0u) {
            place = fieldStatsImplReserve(pc.larger, channel, shard, count);
            if (place == FIELD_STATS_NO_ROOM) {
                fieldAdd64(pc.counters, fieldStatsImplLine(channel, shard) + FIELD_STATS_DROPPED_PARTIALS, 1u);
                fieldAdd64(pc.counters, fieldStatsImplLine(channel, shard) + FIELD_STATS_DROPPED_VALUES, count);
            }
        }
        barrier();
        if (rank < count && place != FIELD_STATS_NO_ROOM) {
            FieldWords(pc.larger.values).word[place + rank] = FieldWords(pc.old.values).word[page * pc.old.pageRoom + first + rank];
        }
        barrier();
    }
}
