// Lays out a round's bins. A zone is a range of keys, cut into bins of one width. Twin: src/twins/zones.rs.
//
// In the first round each octave from the least value to the greatest is a zone. In later ones each coarse entry is.

const uint OCTAVE_BITS = 23u;
// One for each sign and exponent, and the most coarse entries that a sketch can have.
const uint MOST_ZONES = 1u << (32u - OCTAVE_BITS), MOST_COARSE = 288u;

shared uint zoneLows[MOST_ZONES];
// Only later rounds have these. The extremes of the keys that were found in a zone settle a lone tie at once.
shared uint zoneSpans[MOST_COARSE], zoneLeast[MOST_COARSE], zoneGreatest[MOST_COARSE];
// A key's bin is (key >> shift) + offset. Both are in one word, since every value has to fetch them.
shared uint zoneRules[MOST_ZONES];
const uint SHIFT_BITS = 5u, BIN_MASK = 8191u; // the least mask that covers BINS

uint shiftOf(uint rule) { return rule % (1u << SHIFT_BITS); }
uint binOf(uint key, uint rule) { return ((key >> shiftOf(rule)) + (rule >> SHIFT_BITS)) & BIN_MASK; }
uint firstBinOf(uint zone) { return binOf(zoneLows[zone], zoneRules[zone]); }

struct Wish {
    uint low, high;
    uint weight; // its claim on the bins, or 0 if there is no such zone
};

uint binsOf(Wish wish, uint shift) { return wish.weight == 0u ? 0u : (wish.high >> shift) - (wish.low >> shift) + 1u; }

// The least shift that keeps a zone within its allowance, which is 2 or more.
uint shiftFor(Wish wish, uint allowance) {
    uint shift = uint(max(findMSB(wish.high - wish.low) - findMSB(allowance), 0));
    if (binsOf(wish, shift) > allowance) shift++;
    if (binsOf(wish, shift) > allowance) shift++;
    return shift;
}

// Each zone gets `fewestBins` or its part of a sixteenth of all, and the rest go by weight. Returns the number of zones.
uint layOutZones(Wish wishes[TARGETS_A_THREAD], uint fewestBins, uint mostZones) {
    // One scan counts the zones in its low bits and their weight in the others.
    const uint unitWeight = 2u * MOST_ZONES;
    uint offered = 0u, needed = 0u, shifts[TARGETS_A_THREAD];
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) offered += wishes[i].weight * unitWeight + min(wishes[i].weight, 1u);
    Scan offers = scan(offered);
    uint zones = clamp(offers.total % unitWeight, 1u, mostZones), allWeight = max(offers.total / unitWeight, 1u);
    uint binsForEach = max(fewestBins, BINS / 16u / zones), binsByWeight = BINS - binsForEach * zones;
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        shifts[i] = shiftFor(wishes[i], binsForEach + wishes[i].weight * binsByWeight / allWeight);
        needed += binsOf(wishes[i], shifts[i]);
    }
    uint zone = offers.before % unitWeight, firstBin = scan(needed).before;
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        Wish wish = wishes[i];
        if (wish.weight != 0u && zone < mostZones) {
            zoneLows[zone] = wish.low;
            if (zone < MOST_COARSE) {
                zoneSpans[zone] = wish.high - wish.low;
                zoneLeast[zone] = ~0u;
                zoneGreatest[zone] = 0u;
            }
            zoneRules[zone] = ((firstBin - (wish.low >> shifts[i])) << SHIFT_BITS) | shifts[i];
            firstBin += binsOf(wish, shifts[i]);
            zone++;
        }
    }
    // A search then needs no bound, since no finite value has this key.
    for (uint spare = zones + THREAD; spare < MOST_ZONES; spare += THREADS) zoneLows[spare] = ~0u;
    barrier();
    return zones;
}

uint exponentOfKey(uint key) { return (bitsOfKey(key) & 0x7fffffffu) >> OCTAVE_BITS; }

// Most smooth data has its bulk and its steep tail just under its largest magnitude, and thins out toward zero.
uint weightOfOctave(uint low, uint high, uint depth) {
    // The top two octaves weigh 1,024 each, and the weight halves at each of these depths.
    const uvec4 firstHalvings = uvec4(2u, 3u, 4u, 6u);
    const uint lastHalving = 10u, deepest = 25u, topWeightBits = 10u;
    uvec4 passed = uvec4(greaterThanEqual(uvec4(depth), firstHalvings));
    uint halvings = passed.x + passed.y + passed.z + passed.w + uint(depth >= lastHalving);
    return depth > deepest ? 1u : ((high - low) >> (OCTAVE_BITS - topWeightBits + halvings)) + 1u;
}

Wish wishOfOctave(Channel channel, uint n) {
    uint octave = (channel.leastKey >> OCTAVE_BITS) + n;
    if (octave > (channel.greatestKey >> OCTAVE_BITS)) return Wish(0u, 0u, 0u);
    uint low = max(octave << OCTAVE_BITS, channel.leastKey), high = min(((octave + 1u) << OCTAVE_BITS) - 1u, channel.greatestKey);
    uint depth = max(exponentOfKey(channel.leastKey), exponentOfKey(channel.greatestKey)) - exponentOfKey(low);
    return Wish(low, high, weightOfOctave(low, high, depth));
}

// Of the targets that share a coarse entry, the first asks for the zone.
Wish wishOfTarget(Target target, uint index, uint kept) {
    const uint allWeight = 1u << 16;
    FieldStatsEntry entry = target.entry;
    bool isFirst = index == 0u || target.neighbourRank < entry.below;
    if (!isFirst || !isCoarse(entry, kept)) return Wish(0u, 0u, 0u);
    return Wish(entry.lowest, entry.highest, (entry.upTo - entry.below) / (kept / allWeight + 1u) + 1u);
}

struct Round {
    bool isFirst;
    uint zones;
};

Round planRound(Source source, Targets targets, bool isFirst) {
    // Eight bins resolve three bits of a key, from which FIELD_STATS_MOST_ROUNDS follows.
    const uint fewestBinsAtFirst = 2u, fewestBinsLater = 8u;
    Wish wishes[TARGETS_A_THREAD];
    UNROLL for (uint i = 0u; i < TARGETS_A_THREAD; i++) {
        uint index = targetIndex(i);
        wishes[i] = isFirst ? wishOfOctave(source.channel, index) : wishOfTarget(targets.target[i], index, source.kept);
    }
    return Round(isFirst, layOutZones(wishes, isFirst ? fewestBinsAtFirst : fewestBinsLater, isFirst ? MOST_ZONES : MOST_COARSE));
}

uvec4 searchedOn(uvec4 found, uvec4 keys, uint stride) {
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        if (zoneLows[found[i] + stride] <= keys[i]) found[i] += stride;
    }
    return found;
}

// For each key, the last zone that begins at or below it, or else the first.
uvec4 zonesOfKeys(uvec4 keys, uint zones) {
    // Most rounds have few zones, and on a GPU the last steps cost half as much when they are written out.
    const uint fewZones = 16u;
    uvec4 found = uvec4(0u);
    for (uint stride = (1u << findMSB(2u * zones - 1u)) / 2u; stride >= fewZones; stride /= 2u) found = searchedOn(found, keys, stride);
    [[unroll]] for (uint stride = fewZones / 2u; stride != 0u; stride /= 2u) found = searchedOn(found, keys, stride);
    return found;
}

uint zoneOfBin(uint bin, uint zones) {
    uint found = 0u;
    for (uint left = zones; left > 1u; left -= left / 2u) {
        if (firstBinOf(found + left / 2u) <= bin) found += left / 2u;
    }
    return found;
}
