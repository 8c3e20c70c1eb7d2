#version 450
// The first half of one round of the reduce pass, where each round has dispatches of its own. That needs no fence
// between workgroups, which older Metal lacks, and keeps each invocation's loops far from lavapipe's limit.
#define FOR_CPU
#include "_reduce.glsl"

void main() {
    takeCensus();
    Job job = takeJob(gl_WorkGroupID.x, gl_NumWorkGroups.x - pc.bank.channels);
    uint channel = job.channel.index;
    if (job.share >= job.shares || TALLIES.channel[channel].roundsDone == SETTLED) return;
    Source source = openSource(job.channel);
    if (source.kept <= MOST_SORTED) return;
    Targets targets = startTargets(source);
    if (pc.roundNumber != 0u) loadTargets(channel, targets);
    clearBins();
    Round thisRound = planRound(source, targets, pc.roundNumber == 0u);
    countShare(source, thisRound, job.share, job.shares);
    handInCounts(channel, thisRound);
}
