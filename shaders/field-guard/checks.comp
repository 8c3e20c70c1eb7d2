#version 450
// Helpers that src/rewrite/ splices into a shader of any stage. They use no built-in variable. Those that it calls
// have `const` parameters, which glslang passes by value.
#include "_state.glsl"
#include "_report.glsl"
#include "_reach.glsl"
#include "_origins.glsl"
#include "_print.glsl"

uint fieldGuardParameter(const uvec2 address, const uint index) {
    return FieldGuardState(address).parameters[index];
}

uint fieldGuardLowestBit(const uint mask) {
    return uint(findLSB(mask));
}

uvec2 fieldGuardBefore(const uvec2 address, const uint bytes) {
    return uvec2(address.x - bytes, address.y - uint(address.x < bytes));
}

// Once lavapipe has cut a loop short, it gives every later loop one trip.
bool fieldGuardLoopsAreCut(const uvec2 address) {
    uint wanted = FieldGuardState(address).testTrips, trips = 0u;
    do trips++; while (trips < wanted);
    // A compiler knows that the loop's own condition is false here.
    return trips != wanted;
}

// glslang leaves out what is never called.
void main() {
    uvec2 none = uvec2(0u);
    fieldGuardParameter(none, fieldGuardLowestBit(0u));
    fieldGuardLoopsAreCut(fieldGuardBefore(none, 0u));
    fieldGuardReportOperands(none, fieldGuardReport(none, 0u, 0u, 0u, 0u, 0u, fieldGuardOriginDetails(0u, 0u)));
    fieldGuardLength(fieldGuardAligned(fieldGuardReachInAny(none, none), none, 0u, 1u), 0u, 1u, 0u);
    fieldGuardKeepOperands(fieldGuardBirth(0u, fieldGuardTag(0u, 0u), 0u), vec4(0.0), vec4(0.0), vec4(0.0));
    fieldGuardPrintWord(none, fieldGuardBeginPrint(none, 0u), 0u, 0u);
}
