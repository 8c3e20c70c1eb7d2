#version 450
// Copies the candidates that a sample is drawn from, for the host to read. Each workgroup takes one column.
// src/sample.rs chooses the same levels.
#include "_layout.glsl"
layout(local_size_x = 128) in;

layout(push_constant) uniform Push {
    Words memory;
    uint owners;   // the word at which the list of each column's record starts
    uint columns;
    uint gathered;
} pc;

void main() {
    uint column = gl_WorkGroupID.x, record = pc.memory.word[pc.owners + column];
    uint from = pc.columns + (column * COLUMN_WORDS), to = pc.gathered + (column * GATHERED_WORDS);
    uint taken = 0u;
    for (int level = int(LEVELS) - 1; level >= 0 && taken < SAMPLES; level--) {
        uint count = pc.memory.word[record + LEVEL_COUNTS + (uint(level) * LEVEL_STRIDE)];
        if (count >= LEVEL_ROOM) break;
        for (uint place = gl_LocalInvocationID.x; place < count; place += gl_WorkGroupSize.x) {
            pc.memory.word[to + taken + place] = pc.memory.word[from + (uint(level) * LEVEL_ROOM) + place];
        }
        taken += count;
    }
}
