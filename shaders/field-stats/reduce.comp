#version 450
// The whole reduce pass in one dispatch, which can run beside the next step. The first workgroups publish a channel's
// figures each, and the others make the sketches.
//
// Workgroups claim the shares of a round, and the one that hands in the last share narrows the targets and goes on to
// the next round. Waiting is thus only an offer to help, and nothing depends on two workgroups running at once.
#include "_reduce.glsl"

// How often a workgroup looks for the next round before it leaves: about a millisecond on a GPU.
layout(constant_id = 0) const uint PATIENCE = 2000u;

uint claimShare(uint channel, uint roundNumber) {
    return fromFirstThread(THREAD == 0u ? atomicAdd(TALLIES.channel[channel].sharesClaimed[roundNumber], 1u) : 0u);
}

// Returns whether these shares were the round's last, and then the bins hold all of its counts.
bool handIn(Job job, Round thisRound, uint roundNumber, uint shares) {
    uint channel = job.channel.index;
    if (shares == job.shares) {
        if (THREAD == 0u) atomicAdd(TALLIES.channel[channel].sharesDone, shares);
        return true;
    }
    handInCounts(channel, thisRound);
    memoryBarrierBuffer();
    barrier();
    uint done = fromFirstThread(THREAD == 0u ? atomicAdd(TALLIES.channel[channel].sharesDone, shares) + shares : 0u);
    if (done != (roundNumber + 1u) * job.shares) return false;
    memoryBarrierBuffer();
    takeCounts(channel, thisRound);
    return true;
}

void announce(uint channel, uint roundsDone) {
    if (THREAD == 0u) atomicExchange(TALLIES.channel[channel].roundsDone, roundsDone);
}

// Returns the round that has opened since, or SETTLED if none does in time.
uint awaitRoundAfter(uint channel, uint roundNumber) {
    uint open = roundNumber;
    for (uint look = 0u; THREAD == 0u && look <= PATIENCE && open == roundNumber; look++) open = TALLIES.channel[channel].roundsDone;
    return fromFirstThread(open == roundNumber ? SETTLED : open);
}

// Counts as many shares of a round as it can claim. Returns whether it finished the round and that settled the targets.
bool helpWithRound(Job job, Source source, inout Targets targets, uint roundNumber) {
    uint channel = job.channel.index, share = claimShare(channel, roundNumber), shares = 0u;
    if (share >= job.shares) return false;
    if (roundNumber != 0u) {
        memoryBarrierBuffer();
        loadTargets(channel, targets);
    }
    clearBins();
    Round thisRound = planRound(source, targets, roundNumber == 0u);
    for (; share < job.shares; share = claimShare(channel, roundNumber)) {
        countShare(source, thisRound, share, job.shares);
        shares++;
    }
    if (!handIn(job, thisRound, roundNumber, shares)) return false;
    if (!narrowTargets(targets, thisRound, source.kept) || roundNumber + 1u == FIELD_STATS_MOST_ROUNDS) return true;
    storeTargets(channel, targets);
    memoryBarrierBuffer();
    barrier();
    announce(channel, roundNumber + 1u);
    return false;
}

void main() {
    uint channels = pc.bank.channels;
    takeCensus();
    if (gl_WorkGroupID.x < channels) {
        publishFigures(gl_WorkGroupID.x);
        return;
    }
    Job job = takeJob(gl_WorkGroupID.x - channels, gl_NumWorkGroups.x - 2u * channels);
    if (job.share >= job.shares) return;
    Source source = openSource(job.channel);
    Targets targets = startTargets(source);
    if (source.kept <= MOST_SORTED) {
        if (job.share != 0u) return;
        settleBySorting(source, targets);
    } else {
        uint roundNumber = 0u;
        while (!helpWithRound(job, source, targets, roundNumber)) {
            roundNumber = awaitRoundAfter(job.channel.index, roundNumber);
            if (roundNumber == SETTLED) return;
        }
        announce(job.channel.index, SETTLED);
    }
    publishSketch(source, targets);
}
