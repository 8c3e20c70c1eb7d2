#version 450
// The second half of one round of the reduce pass, after count.comp. Each channel has one workgroup.
#define FOR_CPU
#include "_reduce.glsl"

void askForNextRound() {
    if (THREAD >= 3u) return;
    uint next = pc.roundNumber + 1u;
    atomicExchange(TALLIES.roundGroups[next].count[THREAD], THREAD == 0u ? pc.countingGroups : 1u);
    atomicExchange(TALLIES.roundGroups[next].settle[THREAD], THREAD == 0u ? pc.bank.channels : 1u);
}

void main() {
    uint channel = gl_WorkGroupID.x;
    if (TALLIES.channel[channel].roundsDone == SETTLED) return;
    takeCensus();
    if (pc.roundNumber == 0u) publishFigures(channel);
    Source source = openSource(channelAt(channel, isWithinKeep()));
    Targets targets = startTargets(source);
    if (source.kept <= MOST_SORTED) {
        settleBySorting(source, targets);
    } else {
        if (pc.roundNumber != 0u) loadTargets(channel, targets);
        Round thisRound = planRound(source, targets, pc.roundNumber == 0u);
        takeCounts(channel, thisRound);
        if (narrowTargets(targets, thisRound, source.kept) && pc.roundNumber + 1u < FIELD_STATS_MOST_ROUNDS) {
            storeTargets(channel, targets);
            askForNextRound();
            return;
        }
    }
    publishSketch(source, targets);
    if (THREAD == 0u) TALLIES.channel[channel].roundsDone = SETTLED;
}
