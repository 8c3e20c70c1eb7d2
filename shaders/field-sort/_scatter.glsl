// Each workgroup moves one tile's keys and values to their places by one digit, and keeps equal digits in order.
// It first sorts the tile in shared memory, so that neighbouring threads write neighbouring words.
#include "_digits.glsl"
#include "field_unroll.glsl"

#define TERM uint
#define ADD(earlier, later) (earlier + later)
#include "_workgroup_scan.glsl"

// What is sorted is an entry for each key: its digit, and above that its place in the tile.
const uint PLACE_SHIFT = 8u;
const uint NIBBLE_BITS = 4u;

// A counter has two halves of 16 bits: row r counts the nibbles r and r + 8, with a column for each thread.
const uint COUNTER_ROWS = 8u;
const uint HALF_BITS = 16u;
const uint HALF_MASK = 0xFFFFu;
// One empty row makes the runs in which the counters are summed odd, so that they fall in different banks.
const uint COUNTER_RUN = COUNTER_ROWS + 1u;

// It holds the entries, the counters, the keys and the values in turn. More shared memory would mean fewer workgroups at once.
shared uint workspace[TILE_KEYS];
shared uint displacements[DIGITS];

// A thread's share of a tile when each takes one run, so that the threads' order is the tile's.
uint blockedAt(uint item) {
    return (gl_LocalInvocationIndex * KEYS_A_THREAD) + item;
}

// These two look only at the lowest four bits.
uint counterOf(uint nibble) {
    return ((nibble % COUNTER_ROWS) * THREADS) + gl_LocalInvocationIndex;
}

uint halfOf(uint nibble) {
    return (nibble & COUNTER_ROWS) * (HALF_BITS / COUNTER_ROWS);
}

// Turns each counter into the number of entries that have a lower nibble, or the same in an earlier thread.
void scanCounters() {
    uint first = gl_LocalInvocationIndex * COUNTER_RUN;
    uint counters[COUNTER_RUN];
    uint sum = 0u;
    UNROLL for (uint k = 0u; k < COUNTER_RUN; k++) {
        counters[k] = sum;
        sum += workspace[first + k];
    }
    uint total;
    uint before = scanWorkgroup(sum, total);
    // All of the lower halves come before any of the upper.
    before += total << HALF_BITS;
    UNROLL for (uint k = 0u; k < COUNTER_RUN; k++) workspace[first + k] = before + counters[k];
}

// Puts the entries in the workspace in the order of the nibble at `shift`.
void sortByNibble(uint shift) {
    uint thread = gl_LocalInvocationIndex;
    uint entries[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) entries[item] = workspace[blockedAt(item)];
    barrier();

    UNROLL for (uint row = 0u; row < COUNTER_RUN; row++) workspace[(row * THREADS) + thread] = 0u;
    // No other thread uses these counters. An atomic is just the quickest way to read and add.
    uint earlier[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint nibble = entries[item] >> shift;
        earlier[item] = atomicAdd(workspace[counterOf(nibble)], 1u << halfOf(nibble));
    }
    barrier();
    scanCounters();
    barrier();

    uint places[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint nibble = entries[item] >> shift;
        places[item] = ((workspace[counterOf(nibble)] + earlier[item]) >> halfOf(nibble)) & HALF_MASK;
    }
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) workspace[places[item]] = entries[item];
    barrier();
}

// How often one digit occurs.
struct Occurrences {
    uint beforeTile;
    uint throughTile;
    uint inAll;
};

Occurrences occurrencesOf(uint digit, uint tile, uint tiles) {
    if (pc.isTableSummed != 0u) {
        Words sums = wordsOf(pc.table);
        uint row = tableWordAt(digit, 0u);
        return Occurrences(sums.at[row + tile], sums.at[row + tile + 1u], sums.at[row + tiles]);
    }
    Occurrences found = Occurrences(0u, 0u, 0u);
    for (uint quad = 0u; 4u * quad < tiles; quad++) {
        uvec4 counts = pc.table.at[(digit * pc.rowQuads) + quad];
        found.beforeTile += sumOfLanes(countsBefore(tile, counts, quad));
        found.throughTile += sumOfLanes(countsBefore(tile + 1u, counts, quad));
        found.inAll += sumOfLanes(countsBefore(tiles, counts, quad));
    }
    return found;
}

// What to add to a key's place in the sorted tile, if it has this thread's digit, to get its place among all keys.
uint displacementOf(Occurrences digit) {
    uint unused;
    uint lowerInAll = scanWorkgroup(digit.inAll, unused);
    uint lowerInTile = scanWorkgroup(digit.throughTile - digit.beforeTile, unused);
    return lowerInAll + digit.beforeTile - lowerInTile;
}

// `entries` are striped and sorted.
void move(uvec2 from, uvec2 to, uint entries[KEYS_A_THREAD], uint keysInTile) {
    uint words[KEYS_A_THREAD] = loadStriped(from, gl_WorkGroupID.x, keysInTile, 0u);
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) workspace[stripedAt(item)] = words[item];
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint target = displacements[entries[item] % DIGITS] + stripedAt(item);
        uint word = workspace[entries[item] >> PLACE_SHIFT];
        if (stripedAt(item) < keysInTile) Words(to).at[target] = word;
    }
}

void main() {
    uint count = valueOf(pc.count);
    uint tile = gl_WorkGroupID.x;
    if (tile * TILE_KEYS >= count) return;
    uint keysInTile = min(count - (tile * TILE_KEYS), TILE_KEYS);
    uint digit = gl_LocalInvocationIndex;

    uint entries[KEYS_A_THREAD] = loadStriped(pc.keys, tile, keysInTile, greatestKey());
    Occurrences occurrences = occurrencesOf(digit, tile, divideUp(count, TILE_KEYS));
    replaceByDigits(entries);
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        workspace[stripedAt(item)] = entries[item] + (stripedAt(item) << PLACE_SHIFT);
    }
    // The barriers of these scans also show the entries to all threads.
    displacements[digit] = displacementOf(occurrences);

    [[dont_unroll]] for (uint shift = 0u; shift < PLACE_SHIFT; shift += NIBBLE_BITS) sortByNibble(shift);
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) entries[item] = workspace[stripedAt(item)];
    // One copy of the code for both needs fewer registers than two.
    [[dont_unroll]] for (uint turn = 0u; turn <= pc.hasValues; turn++) {
        bool ofKeys = turn == 0u;
        move(ofKeys ? pc.keys : pc.values, ofKeys ? pc.sortedKeys : pc.sortedValues, entries, keysInTile);
    }
}
