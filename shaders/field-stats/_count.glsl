// Counts a share of a channel's values into the round's bins. Twin: src/twins/rounds.rs.

// The first round's zones are octaves, so a key's top bits name its zone.
void countByOctave(Quad quad, uint firstOctave) {
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint key = quad.keys[i];
        if (i < quad.count) countInBin(binOf(key, zoneRules[((key >> OCTAVE_BITS) - firstOctave) % MOST_ZONES]));
    }
}

// All the loads come before the first branch, so that they overlap.
void countBySearch(Quad quad, uint zones) {
    uvec4 keys = quad.keys, found = zonesOfKeys(keys, zones), bin;
    bvec4 isInZone, isExtreme;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint zone = found[i], least = zoneLeast[zone], greatest = zoneGreatest[zone], low = zoneLows[zone], span = zoneSpans[zone];
        bin[i] = binOf(keys[i], zoneRules[zone]);
        isInZone[i] = i < quad.count && keys[i] - low <= span;
        isExtreme[i] = isInZone[i] && (keys[i] < least || keys[i] > greatest);
    }
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        if (isInZone[i]) countInBin(bin[i]);
    }
    // Soon nearly every key of a zone lies within the extremes found so far.
    if (!any(isExtreme)) return;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        if (isExtreme[i]) {
            atomicMin(zoneLeast[found[i]], keys[i]);
            atomicMax(zoneGreatest[found[i]], keys[i]);
        }
    }
}

// A GPU needs many loads on their way at once.
#ifdef FOR_CPU
const uint QUADS_AT_ONCE = 1u;
#else
const uint QUADS_AT_ONCE = QUADS_A_THREAD;
#endif

void countTile(Channel channel, Round thisRound, Tile tile) {
    for (uint first = 0u; first < QUADS_A_THREAD && 4u * first * ROW_THREADS < tile.values; first += QUADS_AT_ONCE) {
        Quad quads[QUADS_AT_ONCE];
        [[unroll]] for (uint i = 0u; i < QUADS_AT_ONCE; i++) {
            quads[i] = loadQuad(channel, tile, ((first + i) * ROW_THREADS) + (THREAD % ROW_THREADS));
        }
        if (thisRound.isFirst) {
            [[unroll]] for (uint i = 0u; i < QUADS_AT_ONCE; i++) countByOctave(quads[i], channel.leastKey >> OCTAVE_BITS);
        } else {
            [[unroll]] for (uint i = 0u; i < QUADS_AT_ONCE; i++) countBySearch(quads[i], thisRound.zones);
        }
    }
}

void countShare(Source source, Round thisRound, uint share, uint shares) {
    for (uint tile = share * ROWS + THREAD / ROW_THREADS; tile < source.tiles; tile += shares * ROWS) {
        countTile(source.channel, thisRound, tileOf(source.channel, tile));
    }
}
