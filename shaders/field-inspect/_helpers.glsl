// The helpers that src/rewrite/ splices into a stage. Its own file defines STAGE, and the functions declared here.
#include "_state.glsl"

// A number that the lanes of a subgroup share, where that can be arranged, and that differs between subgroups.
uint fieldInspectNeighbourhood();
uint fieldInspectOrdinal();
bool fieldInspectIsHelper();

bool fieldInspectIsOn = false;
uint fieldInspectSeed = 0u;
uint fieldInspectShard = 0u;
uint fieldInspectLuck = 0u;

#include "_figures.glsl"
#include "_table.glsl"
#include "_trace.glsl"

void fieldInspectBegin() {
    fieldInspectIsOn = HEADER.isRecording != 0u && !fieldInspectIsHelper();
    fieldInspectSeed = HEADER.seed;
    fieldInspectShard = (fieldInspectNeighbourhood() * GOLDEN_RATIO) >> 24;
}

bool fieldInspectIsRecording() {
    return fieldInspectIsOn;
}

// For an invocation that goes on only as a helper.
void fieldInspectStop() {
    fieldInspectIsOn = false;
    fieldInspectCaptureAt = NONE;
}

uint fieldInspectOwnShard() {
    return fieldInspectShard;
}

// A pass that is repeated must not pick the same trips each time, so the visits that a record has had so far go in too.
void fieldInspectBeginLuck(const uint record) {
    uint line = record + COUNT_LINES + ((fieldInspectShard % COUNT_SHARDS) * LINE);
    uint visits = MEMORY[line + CLEAN_VISITS] + MEMORY[line + FLAWED_VISITS];
    fieldInspectLuck = fieldInspectScramble(fieldInspectScramble(fieldInspectOrdinal() + fieldInspectSeed) + visits);
}

// Each run of a line draws one of these, and the one with the highest is picked.
uint fieldInspectDraw() {
    fieldInspectLuck = (fieldInspectLuck * 0x2c9277b5u) + 0xac564b05u;
    return fieldInspectLuck;
}

// glslang leaves out what is never called.
void main() {
    fieldInspectBegin();
    fieldInspectBeginLuck(fieldInspectOwnShard());
    fieldInspectBeginCaptures(fieldInspectDraw());
    fieldInspectBeginTrail();
    fieldInspectIsBeyond(0u, 0u, uvec4(0u), uvec4(0u));
    fieldInspectTakeOutlier(0u, 0u, 0u, uvec4(0u));
    fieldInspectRecordTable(0u, 0u, 0u);
    fieldInspectCheckLoops();
    fieldInspectAddSize(0.0, 0.0);
    fieldInspectCapture(0u, 0u, uvec4(0u));
    fieldInspectFollow(0u, 0u, uvec4(0u), fieldInspectIsRecording(), uvec4(0u));
    fieldInspectEndTrail();
    fieldInspectStop();
}
