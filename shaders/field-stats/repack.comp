#version 450
// Moves the values of an unfinished step into a larger pool. Each row of workgroups takes one page.
layout(local_size_x = 256) in;
#include "field_lanes.glsl"
#include "_layout.glsl"
#include "_reserve.glsl"

layout(std430, push_constant) uniform Push {
    FieldStatsPool old, larger;
    FieldWords counters;
} pc;

void main() {
    uint page = gl_WorkGroupID.y, shard = (page + gl_WorkGroupID.x) % FIELD_STATS_SHARDS;
    uint channel = pc.old.channels == 1u ? 0u : FieldWords(pc.old.tables).word[fieldStatsImplPage(pc.old, page) + FIELD_STATS_OWNER] - 1u;
    uint values = fieldStatsImplPageValues(pc.old, page);
    for (uint i = gl_GlobalInvocationID.x; i < values; i += gl_NumWorkGroups.x * 256u) {
        uint count = FIELD_COUNT(true), place = 0u;
        if (FIELD_LEADS()) {
            place = fieldStatsImplReserve(pc.larger, channel, shard, count);
            if (place == FIELD_STATS_NO_ROOM) {
                fieldAdd64(pc.counters, fieldStatsImplLine(channel, shard) + FIELD_STATS_DROPPED_PARTIALS, 1u);
                fieldAdd64(pc.counters, fieldStatsImplLine(channel, shard) + FIELD_STATS_DROPPED_VALUES, count);
            }
        }
        place = FIELD_FROM_LEADER(place);
        uint rank = FIELD_COUNT_BEFORE(true);
        if (place != FIELD_STATS_NO_ROOM) FieldWords(pc.larger.values).word[place + rank] = FieldWords(pc.old.values).word[page * pc.old.pageRoom + i];
    }
}
