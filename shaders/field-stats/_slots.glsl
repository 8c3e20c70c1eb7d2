// Moves the smoothed values, with a thread for each slot. Twin: the test in tests/stats/feedback.rs.

FieldStatsSlots allSlots() { return FieldStatsSlots(fieldStatsImplResultAt(HEADER.results, HEADER.targets, pc.bank.channels)); }

// Whether this thread's slot follows the channel: its mean, or else one of its quantiles.
bool slotFollows(uint channel, bool mean) {
    if (THREAD >= HEADER.stateSlots) return false;
    FieldStatsSlots slots = allSlots();
    return slots.slot[THREAD].askedChannel == channel + 1u && (uintBitsToFloat(slots.slot[THREAD].askedQ) < 0.0) == mean;
}

float quantileOfSlot() { return uintBitsToFloat(allSlots().slot[THREAD].askedQ); }

// A number as a float and what rounding left out of it. A long half-life moves by less than a float's last bit a step.
struct Smoothed { float value, residue; };

// It works in halves, so that nothing overflows between ends of opposite sign.
Smoothed movedToward(Smoothed from, float goal, float share) {
    precise float start = 0.5 * from.value, residue = 0.5 * from.residue;
    precise float move = residue + share * ((0.5 * goal - start) - residue);
    precise float end = start + move;
    precise float lost = move - (end - start);
    return Smoothed(2.0 * end, 2.0 * lost);
}

Smoothed smoothedOnce(Smoothed past, float now, float halfLife) {
    if (floatBitsToUint(past.value) == floatBitsToUint(now) && past.residue == 0.0) return past;
    // Where little of the past remains, that little is what must be accurate.
    if (halfLife < 1.0) return movedToward(Smoothed(now, 0.0), past.value, exp2(-1.0 / halfLife));
    // 1 - exp(-rate) as a series, since the subtraction would cancel.
    float rate = log(2.0) / halfLife, series = 1.0;
    [[unroll]] for (int term = 9; term >= 2; term--) series = 1.0 - series * rate / float(term);
    return movedToward(past, now, rate * series);
}

// `now` is this step's figure, if the channel has values.
void moveSlot(bool hasValues, float now) {
    FieldStatsSlots slots = allSlots();
    FieldStatsSlot slot = slots.slot[THREAD];
    bool hasPast = slot.hasValue != 0u || slot.hasSeed != 0u;
    if (!hasPast && !hasValues) return;
    Smoothed smoothed = Smoothed(uintBitsToFloat(slot.hasValue != 0u ? slot.value : slot.seed), uintBitsToFloat(slot.residue));
    float halfLife = uintBitsToFloat(slot.askedHalfLife);
    if (hasValues) smoothed = hasPast && halfLife > 0.0 ? smoothedOnce(smoothed, now, halfLife) : Smoothed(now, 0.0);
    slots.slot[THREAD].value = floatBitsToUint(smoothed.value);
    slots.slot[THREAD].residue = floatBitsToUint(smoothed.residue);
    slots.slot[THREAD].hasValue = 1u;
}
