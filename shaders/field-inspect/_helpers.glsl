// The helpers that src/rewrite/ splices into a stage. Its own file defines STAGE, and the functions declared here.
#extension GL_EXT_control_flow_attributes : require
#include "_state.glsl"

// A number that the lanes of a subgroup share, where that can be arranged, and that differs between subgroups.
uint fieldInspectNeighbourhood();
uint fieldInspectOrdinal();
bool fieldInspectIsHelper();
// For how many lanes of the subgroup this holds, how many of those come before this one, and whether this is the first lane.
uvec3 fieldInspectCountLanes(const bool holds);
uint fieldInspectFromFirstLane(const uint value);
// Adds 1 to the count at this word, and returns what it was. Lanes with the same level have the same word.
uint fieldInspectTakePlace(const uint at, const uint level);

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
    uint line = fieldInspectCountLine(record);
    uint visits = MEMORY[line + CLEAN_VISITS] + MEMORY[line + FLAWED_VISITS];
    fieldInspectLuck = fieldInspectScramble(fieldInspectScramble(fieldInspectOrdinal() + fieldInspectSeed) + visits);
}

// Picks the nth run of a line with a chance of 1 / n, which in the end leaves each as likely as any other.
bool fieldInspectIsPicked(const uint runs) {
    fieldInspectLuck = (fieldInspectLuck * 0x2c9277b5u) + 0xac564b05u;
    uint high, low;
    umulExtended(fieldInspectLuck, runs, high, low);
    return high == 0u;
}

// glslang leaves out what is never called.
void main() {
    fieldInspectBegin();
    fieldInspectBeginLuck(fieldInspectOwnShard());
    fieldInspectBeginCaptures(uint(fieldInspectIsPicked(0u)));
    fieldInspectBeginTrail();
    fieldInspectTake(0u, 0u, 0u, uvec4(0u), uvec4(0u), uvec4(0u));
    fieldInspectRecordPassed(0u, 0u);
    uint given[GIVEN_WORDS];
    fieldInspectRecordGiven(0u, 0u, given);
    fieldInspectReserveFlawed(0u, 0u);
    fieldInspectRecordPages(0u, 0u, 0u);
    fieldInspectCheckLoops();
    fieldInspectAddSize(0.0, 0.0);
    fieldInspectCapture(0u, 0u, uvec4(0u));
    fieldInspectFollow(0u, 0u, uvec4(0u), fieldInspectIsRecording(), uvec4(0u));
    fieldInspectEndTrail();
    fieldInspectStop();
}
