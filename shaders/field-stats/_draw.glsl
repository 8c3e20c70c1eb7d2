// The uniform draw, which stands in for a channel's values when they cannot all be kept. Twin: src/twins/draw.rs.
//
// A call's hash alone decides its level and its cell. The reduce pass takes whole cells, from the rarest level down to
// the first that overflowed. So the draw needs no guess at the count, and never depends on which call came first.

// The calls that this invocation has made.
uint fieldStatsImplCallsMade = 0u;

// What tells this invocation from the others of its pass.
uint fieldStatsImplIdentity(uint bits) {
#if defined(GL_COMPUTE_SHADER)
    return fieldScramble(FIELD_ORDINAL());
#elif defined(GL_FRAGMENT_SHADER)
    // Nothing but their depths and values tells the fragments of one pixel apart.
    return fieldScramble(fieldScramble(fieldScramble(FIELD_ORDINAL()) + floatBitsToUint(gl_FragCoord.z)) + bits);
#else
    return fieldScramble(fieldScramble(FIELD_ORDINAL()) + uint(gl_InstanceIndex));
#endif
}

uint fieldStatsImplNextHash(uint seed, uint bits) {
    const uint goldenRatio = 0x9e3779b9u;
    fieldStatsImplCallsMade++;
    return fieldScramble((fieldStatsImplIdentity(bits) + fieldStatsImplCallsMade * goldenRatio) ^ seed);
}

// A hash has a level or a higher one if it is below the rate halved so many times.
bool fieldStatsImplReaches(uint hash, uint rate, uint level) { return hash < (rate >> min(level, FIELD_STATS_LEVELS - 1u)); }

// `hash` is below the draw's rate.
void fieldStatsImplDraw(uvec2 header, uint stream, uint hash, uint key) {
    FieldStatsBank bank = fieldStatsImplLoadBank(header);
    uint level = uint(findMSB(bank.drawRate) - findMSB(hash | 1u)), channel = stream >> bank.shardBits;
    if (!fieldStatsImplReaches(hash, bank.drawRate, level)) level--;
    FieldStatsRung rung = fieldStatsImplLoadRung(header, level);
    uint cell, unused;
    umulExtended(fieldScramble(hash), rung.cells, cell, unused);
    uint counter = fieldStatsImplCellCounter(bank.channels, channel, rung.firstCell + cell);
    uint place = atomicAdd(FieldStatsTallies(bank.tallies).cellCounts[counter], 1u);
    if (place < rung.cellRoom) {
        FieldWords(bank.draws).word[channel * bank.drawWords + rung.first + cell * rung.cellRoom + place] = key;
    } else {
        atomicMax(FieldStatsStreams(bank.streams).stream[stream].notices.drawFloor, level + 1u);
    }
}
