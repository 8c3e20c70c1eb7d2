#version 450
// Copies the candidates that a sample is drawn from, for the host to read. Each workgroup takes one column.
// src/sample.rs chooses the same levels.
#include "_layout.glsl"
layout(local_size_x = 128) in;

layout(push_constant) uniform Push {
    Words memory;
    uint owners;   // the word at which the list starts that has two records for each column: its counter, and its own
    uint columns;
    uint gathered;
} pc;

void main() {
    uint column = gl_WorkGroupID.x, owners = pc.owners + (2u * column);
    uint counter = pc.memory.word[owners], record = pc.memory.word[owners + 1u];
    uint from = pc.columns + (column * COLUMN_WORDS), to = pc.gathered + (column * GATHERED_WORDS);
    uint taken = 0u;
    for (int level = int(LEVELS) - 1; level >= 0 && taken < SAMPLES; level--) {
        uint counts = LEVEL_COUNTS + (uint(level) * STRIDE);
        uint clean = pc.memory.word[counter + counts], count = clean + pc.memory.word[record + counts + 1u];
        if (count >= LEVEL_ROOM) break;
        for (uint place = gl_LocalInvocationID.x; place < count; place += gl_WorkGroupSize.x) {
            uint kept = place < clean ? place : LEVEL_ROOM - (count - place);
            pc.memory.word[to + taken + place] = pc.memory.word[from + (uint(level) * LEVEL_ROOM) + kept];
        }
        taken += count;
    }
}
