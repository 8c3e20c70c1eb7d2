// The uniform draw, which stands in for a channel's values when they cannot all be kept. Twin: src/twins/draw.rs.
//
// A call's hash alone decides its level and its cell. The reduce pass takes whole cells, from the rarest level down to
// the first that overflowed. So the draw needs no guess at the count, and never depends on which call came first.

// A hash has a level or a higher one if it is below the rate halved so many times. Once even the rarest level has
// overflowed, nothing that is drawn counts, so it does not matter that the floor then wraps around.
bool fieldStatsImplIsDrawn(uint hash, uint rate, uint drawFloor) { return hash < (rate >> (drawFloor % FIELD_STATS_LEVELS)); }

// `hash` is below the draw's rate.
void fieldStatsImplDraw(uvec2 header, uint stream, uint hash, uint key) {
    FieldStatsBank bank = fieldStatsImplLoadBank(header);
    uint level = uint(findMSB(bank.drawRate) - findMSB(hash | 1u)), channel = fieldStatsImplDividedByShards(bank, stream);
    if (hash >= (bank.drawRate >> level)) level--;
    FieldStatsRung rung = fieldStatsImplLoadRung(header, level);
    // The hashes of a level all begin alike, so the cell comes from a product that every bit has a part in.
    const uint goldenRatio = 0x9e3779b9u;
    uint cell = fieldStatsImplShareOf(hash * goldenRatio, rung.cells);
    uint counter = fieldStatsImplCellCounter(bank.channels, channel, rung.firstCell + cell);
    uint place = atomicAdd(FieldStatsTallies(bank.tallies).cellCounts[counter], 1u);
    if (place < rung.cellRoom) {
        FieldWords(bank.draws).word[channel * bank.drawWords + rung.first + cell * rung.cellRoom + place] = key;
    } else {
        atomicMax(FieldStatsStreams(bank.streams).stream[stream].notices.drawFloor, level + 1u);
    }
}
