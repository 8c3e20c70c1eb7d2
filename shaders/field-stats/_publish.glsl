// A channel's figures, and all that is done with them once its targets are settled.
shared uint figures[FIELD_STATS_SKETCH];

uint resultAt() { return fieldStatsImplResult(pc.targets, CHANNEL); }
uint slotAt(uint slot) { return fieldStatsImplResult(pc.targets, pc.pool.channels) + slot * FIELD_STATS_SLOT_WORDS; }

bool followsChannel(uint slot) {
    return slot < pc.stateSlots && SharedWords(pc.results).word[slotAt(slot) + FIELD_STATS_ASKED_CHANNEL] == CHANNEL + 1u;
}

// One word of this channel's counters for each thread, and in channel 0 one of the stray ones too.
uvec2 loadCounters() {
    FieldWords counters = FieldWords(pc.counters);
    uint stray = CHANNEL == 0u ? counters.word[fieldStatsImplLine(pc.pool.channels, t / 16u) + t % 16u] : 0u;
    return uvec2(counters.word[fieldStatsImplLine(CHANNEL, t / 16u) + t % 16u], stray);
}

void mergeCounters(uvec2 counted) {
    uint word = t % 16u, own = counted.x, stray = counted.y;
    if (t < FIELD_STATS_SKETCH) figures[t] = 0u;
    barrier();
    if (word < FIELD_STATS_INVALID) {
        atomicMax(figures[FIELD_STATS_LEAST + word], own);
    } else if ((own | stray) != 0u) {
        uvec2 before = uvec2(atomicAdd(figures[FIELD_STATS_OWN + word], own), atomicAdd(figures[FIELD_STATS_STRAY + word], stray));
        if (before.x + own < own) atomicAdd(figures[FIELD_STATS_OWN + word + 1u], 1u);
        if (before.y + stray < stray) atomicAdd(figures[FIELD_STATS_STRAY + word + 1u], 1u);
    }
    barrier();
    planFirstRound(uvec2(figures[FIELD_STATS_LEAST], figures[FIELD_STATS_GREATEST]));
}

void finishFigures(uint count) {
    takeSumsFromLimbs();
    vec2 ends = uintBitsToFloat(uvec2(bitsOfKey(span.x), bitsOfKey(span.y)));
    vec2 moments = count == 0u ? vec2(0.0) : meanAndVariance(count, exponent);
    uint words[] = uint[](count, exponent, bitsOfKey(span.x), bitsOfKey(span.y), floatBitsToUint(clamp(moments.x, ends.x, ends.y)), floatBitsToUint(moments.y));
    uint sums[] = uint[](wholes.x, wholes.y, fractions.x, fractions.y, squares.x, squares.y, squares.z);
    UNROLL for (uint i = 0u; i < 6u; i++) figures[i] = words[i];
    UNROLL for (uint i = 0u; i < 7u; i++) figures[FIELD_STATS_SUMS + i] = sums[i];
}

void store(uvec2 address) {
    SharedWords to = SharedWords(address);
    if (t < FIELD_STATS_SKETCH) to.word[resultAt() + t] = figures[t];
    // Through `bins`, so that neighbouring threads write neighbouring words.
    UNROLL for (uint i = 0u; i < 8u; i++) {
        if (i * THREADS + t < 4u * pc.targets) to.word[resultAt() + FIELD_STATS_SKETCH + i * THREADS + t] = bins[i * THREADS + t];
    }
}

void moveSlot(uint slot) {
    SharedWords results = SharedWords(pc.results);
    uint at = slotAt(slot);
    bool hasValue = results.word[at + FIELD_STATS_HAS_VALUE] != 0u, hasPast = hasValue || results.word[at + FIELD_STATS_HAS_SEED] != 0u;
    float value = uintBitsToFloat(results.word[at + (hasValue ? FIELD_STATS_VALUE : FIELD_STATS_SEED)]);
    if (figures[FIELD_STATS_KEPT] != 0u) {
        float q = uintBitsToFloat(results.word[at + FIELD_STATS_ASKED_Q]);
        float halfLife = uintBitsToFloat(results.word[at + FIELD_STATS_ASKED_HALF_LIFE]), rate = log(2.0) / halfLife;
        float now = q < 0.0 ? uintBitsToFloat(figures[FIELD_STATS_MEAN]) : fieldStatsImplQuantile(results, resultAt(), pc.targets, q);
        // A series, where 1 - exp(-rate) would cancel.
        float share = rate < 0.02 ? rate * (1.0 - rate * (0.5 - rate / 6.0)) : 1.0 - exp(-rate);
        value = hasPast && halfLife > 0.0 ? fieldStatsImplBetween(value, now, share) : now;
    } else if (!hasPast) {
        return;
    }
    results.word[at + FIELD_STATS_VALUE] = floatBitsToUint(value);
    results.word[at + FIELD_STATS_HAS_VALUE] = 1u;
}

void emptyChannel(uint pages) {
    FieldWords counters = FieldWords(pc.counters), tables = FieldWords(pc.pool.tables);
    counters.word[fieldStatsImplLine(CHANNEL, t / 16u) + t % 16u] = 0u;
    if (CHANNEL == 0u) counters.word[fieldStatsImplLine(pc.pool.channels, t / 16u) + t % 16u] = 0u;
    if (t % 16u < 2u) tables.word[fieldStatsImplLine(CHANNEL, t / 16u) + t % 16u] = 0u;
    for (uint i = t; i < pages; i += THREADS) {
        Quads(pc.pool.tables).quad[fieldStatsImplPage(pc.pool, pageOfChannel(i)) / 4u] = uvec4(0u);
    }
}

// The entry as readers want it: in floats, and with a single value at one point.
uvec4 published(uvec4 entry, uint count) {
    if (count == 0u) return uvec4(0u);
    if (entry.w - entry.z == 1u && count > pc.targets) {
        entry.xy = uvec2(entry.z == 0u ? entry.x : entry.w == count ? entry.y : entry.x + (entry.y - entry.x) / 2u);
    }
    return uvec4(bitsOfKey(entry.x), bitsOfKey(entry.y), entry.zw);
}
