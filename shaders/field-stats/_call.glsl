// One lane's call, and what is left of it once its partial has been added up: its value is drawn and kept.

struct FieldStatsCall {
    uvec2 header;
    FieldStatsBank bank;
    uint channel;
    // A value is judged by its bits, so that no optimiser can assume a NaN away or flush a denormal.
    uint bits, size;
    uint hash;
    uint ordinal; // of the invocation
};

// With a negative zero made positive.
uint fieldStatsImplPlainBits(FieldStatsCall call) { return call.size != 0u ? call.bits : 0u; }

// The shard follows a hash, which spreads even one subgroup's long loop evenly over the shards.
uint fieldStatsImplStreamOf(FieldStatsCall call, uint hash) {
    return min(call.channel, call.bank.channels) * call.bank.shards + (hash & (call.bank.shards - 1u));
}

struct FieldStatsTallied {
    uint stream;
    FieldStatsNotices seen; // before the partial was added
    uint peers, finiteLanes;
    FieldStatsAddition addition; // this lane's, which has yet to be carried
};

bool fieldStatsImplIsValid(FieldStatsCall call) {
    bool isFinite = call.size < FIELD_STATS_INFINITY, isInRange = call.channel < call.bank.channels;
    return isFinite && isInRange;
}

void fieldStatsImplFinish(FieldStatsCall call, FieldStatsTallied tallied) {
    FieldStatsStreams streams = FieldStatsStreams(call.bank.streams);
    uint key = fieldKey(fieldStatsImplPlainBits(call));
    if (!fieldStatsImplIsValid(call)) {
        fieldStatsImplBlame(streams, tallied.stream, call.ordinal);
    } else if (fieldStatsImplIsDrawn(call.hash, call.bank.drawRate, tallied.seen.drawFloor)) {
        fieldStatsImplDraw(call.header, tallied.stream, call.hash, key);
    }
    fieldStatsImplCarry(streams, tallied.stream, tallied.addition);
    // After one gap the channel is a draw, and keeping more would be wasted.
    if (tallied.seen.hasGaps != 0u) return;
    // Loaded again, so that what only this needs is neither fetched nor held in registers before.
    FieldStatsBank bank = fieldStatsImplLoadBank(call.header);
    bool isKept = fieldStatsImplKeep(bank, tallied.stream, tallied.peers, tallied.finiteLanes, tallied.addition.before, key);
    if (!isKept) atomicMax(streams.stream[tallied.stream].notices.hasGaps, 1u);
}
