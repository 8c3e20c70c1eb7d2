// Each workgroup moves one tile's keys and values to their places by one digit, and keeps equal digits in order.
// It first sorts the tile in shared memory, so that neighbouring threads write neighbouring words.
#include "_digits.glsl"

#define TERM uint
#define ADD(earlier, later) (earlier + later)
#include "_workgroup_scan.glsl"

// What is sorted is an entry for each key: its digit, and above that its place in the tile.
const uint PLACE_SHIFT = 8u;
const uint NIBBLE_BITS = 4u;
const uint NIBBLE_MASK = 15u;

// A counter has two halves of 16 bits: row r counts the nibbles r and r + 8, with a column for each thread.
const uint COUNTER_ROWS = 8u;
const uint HALF_BITS = 16u;
const uint HALF_MASK = 0xFFFFu;
// One empty row makes the runs in which the counters are summed odd, so that they fall in different banks.
const uint COUNTER_RUN = COUNTER_ROWS + 1u;

// These two and the scan's sums fill the 32 KiB that a device must have.
shared uint tileKeys[TILE_KEYS];
// The counters and the entries in turn, and at last the values.
shared uint workspace[TILE_KEYS];

// A thread's share of a tile when each takes one run, so that the threads' order is the tile's.
uint blockedAt(uint item) {
    return (gl_LocalInvocationIndex * KEYS_A_THREAD) + item;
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

// Leaves the blocked `entries` in the workspace, in the order of the nibble at `shift`.
void sortByNibble(uint entries[KEYS_A_THREAD], uint shift) {
    uint thread = gl_LocalInvocationIndex;
    // Sixteen counts of four bits each.
    uint lowerCounts = 0u;
    uint upperCounts = 0u;
    uint places[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint nibble = (entries[item] >> shift) & NIBBLE_MASK;
        uint countShift = NIBBLE_BITS * (nibble % COUNTER_ROWS);
        bool isUpper = nibble >= COUNTER_ROWS;
        places[item] = ((isUpper ? upperCounts : lowerCounts) >> countShift) & NIBBLE_MASK;
        lowerCounts += isUpper ? 0u : 1u << countShift;
        upperCounts += isUpper ? 1u << countShift : 0u;
    }
    barrier();
    UNROLL for (uint row = 0u; row < COUNTER_ROWS; row++) {
        uvec2 halves = (uvec2(lowerCounts, upperCounts) >> (NIBBLE_BITS * row)) & NIBBLE_MASK;
        workspace[(row * THREADS) + thread] = halves.x | (halves.y << HALF_BITS);
    }
    workspace[(COUNTER_ROWS * THREADS) + thread] = 0u;
    barrier();
    scanCounters();
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint nibble = (entries[item] >> shift) & NIBBLE_MASK;
        uint counter = workspace[((nibble % COUNTER_ROWS) * THREADS) + thread];
        places[item] += nibble >= COUNTER_ROWS ? counter >> HALF_BITS : counter & HALF_MASK;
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
        Words sums = Words(pc.table);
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

void main() {
    uint count = countOf(pc.countAddress, pc.most);
    uint tile = gl_WorkGroupID.x;
    if (tile * TILE_KEYS >= count) return;
    uint keysInTile = min(count - (tile * TILE_KEYS), TILE_KEYS);
    bool hasValues = uvec2(pc.values) != NO_ADDRESS;

    uint loaded[KEYS_A_THREAD] = loadStriped(pc.keys, tile, keysInTile);
    uint displacement = displacementOf(occurrencesOf(gl_LocalInvocationIndex, tile, divideUp(count, TILE_KEYS)));
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) tileKeys[stripedAt(item)] = loaded[item];
    barrier();

    // The places that the last tile leaves empty get the highest digit, and so stay at its end.
    uint entries[KEYS_A_THREAD];
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint place = blockedAt(item);
        uint digit = digitOf(tileKeys[place]);
        entries[item] = (place << PLACE_SHIFT) | (place < keysInTile ? digit : DIGITS - 1u);
    }
    sortByNibble(entries, 0u);
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) entries[item] = workspace[blockedAt(item)];
    sortByNibble(entries, NIBBLE_BITS);

    if (hasValues) loaded = loadStriped(pc.values, tile, keysInTile);
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) entries[item] = workspace[stripedAt(item)];
    // The scans are done, which frees their memory.
    runningSums[0][gl_LocalInvocationIndex] = displacement;
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint to = runningSums[0][entries[item] % DIGITS] + stripedAt(item);
        uint key = tileKeys[entries[item] >> PLACE_SHIFT];
        if (stripedAt(item) < keysInTile) pc.sortedKeys.at[to] = key;
    }
    if (!hasValues) return;

    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) workspace[stripedAt(item)] = loaded[item];
    barrier();
    UNROLL for (uint item = 0u; item < KEYS_A_THREAD; item++) {
        uint to = runningSums[0][entries[item] % DIGITS] + stripedAt(item);
        uint value = workspace[entries[item] >> PLACE_SHIFT];
        if (stripedAt(item) < keysInTile) pc.sortedValues.at[to] = value;
    }
}
