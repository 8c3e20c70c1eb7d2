// What the workgroups of one channel hand to each other. Whoever takes the counts leaves zeros for the next round.

struct Scratch {
    uint bins[BINS];
    uint zoneInverseLeast[MOST_COARSE], zoneGreatest[MOST_COARSE];
    FieldStatsEntry entries[MOST_TARGETS];
};
layout(std430, buffer_reference, buffer_reference_align = 16) coherent buffer Scratches { Scratch channel[]; };

// What a channel's count of finished rounds becomes when it needs no more.
const uint SETTLED = 0xffffffffu;

void handInCounts(uint channel, Round thisRound) {
    Scratches scratch = Scratches(HEADER.scratch);
    barrier();
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        uint bin = i * THREADS + THREAD;
        if (bin < BINS && bins[bin] != 0u) atomicAdd(scratch.channel[channel].bins[bin], bins[bin]);
    }
    for (uint zone = THREAD; !thisRound.isFirst && zone < thisRound.zones; zone += THREADS) {
        atomicMax(scratch.channel[channel].zoneInverseLeast[zone], ~zoneLeast[zone]);
        atomicMax(scratch.channel[channel].zoneGreatest[zone], zoneGreatest[zone]);
    }
}

void takeCounts(uint channel, Round thisRound) {
    Scratches scratch = Scratches(HEADER.scratch);
    // All the loads come before any store, so that they overlap.
    uint counts[BINS_A_THREAD];
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        uint bin = i * THREADS + THREAD;
        counts[i] = bin < BINS ? scratch.channel[channel].bins[bin] : 0u;
    }
    for (uint zone = THREAD; !thisRound.isFirst && zone < thisRound.zones; zone += THREADS) {
        zoneLeast[zone] = ~atomicExchange(scratch.channel[channel].zoneInverseLeast[zone], 0u);
        zoneGreatest[zone] = atomicExchange(scratch.channel[channel].zoneGreatest[zone], 0u);
    }
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        uint bin = i * THREADS + THREAD;
        if (bin < BINS) {
            bins[bin] = counts[i];
            scratch.channel[channel].bins[bin] = 0u;
        }
    }
}

void storeTargets(uint channel, Targets targets) {
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        Scratches(HEADER.scratch).channel[channel].entries[targetIndex(i)] = targets.target[i].entry;
    }
}

void loadTargets(uint channel, inout Targets targets) {
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        targets.target[i].entry = Scratches(HEADER.scratch).channel[channel].entries[targetIndex(i)];
    }
}
