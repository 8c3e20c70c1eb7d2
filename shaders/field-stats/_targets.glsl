// The search for each target rank. Each round after the first splits only the bins that hold a target and too many
// values, so any distribution ends up resolved.
shared uint scanned[THREADS], rowTotals[16];
// The key ranges that a later round splits, in order, each into 2^rangeBits bins.
shared uint rangeLows[2u * THREADS], rangeHighs[2u * THREADS];
uint rangeCount = 0u, rangeBits = 0u;

// This thread's two targets: lowest key, highest key, and the counts below and up to them.
uvec4 entries[2];

uint rangeAt(uint key) {
    uint range = 0u;
    [[unroll]] for (uint stride = THREADS; stride != 0u; stride /= 2u) {
        if (stride < rangeCount && rangeLows[range + stride] <= key) range += stride;
    }
    return range;
}

uint shiftOfRange(uint width) { return uint(max(findMSB(width) + 1 - int(rangeBits), 0)); }

void countInRanges(uint bits) {
    uint key = fieldKey(bits), range = rangeAt(key), low = rangeLows[range], width = rangeHighs[range] - low;
    if (key - low <= width) atomicAdd(bins[(range << rangeBits) + (key - low >> shiftOfRange(width))], 1u);
}

// Leaves the sum of all earlier threads' values in `scanned`, and returns the total.
uint scan(uint value) {
    scanned[t] = value;
    barrier();
    uint before = 0u, total = 0u;
    UNROLL for (uint i = 0u; i < 16u; i++) before += i < t % 16u ? scanned[t / 16u * 16u + i] : 0u;
    if (t % 16u == 15u) rowTotals[t / 16u] = before + value;
    barrier();
    UNROLL for (uint i = 0u; i < 16u; i++) {
        before += i < t / 16u ? rowTotals[i] : 0u;
        total += rowTotals[i];
    }
    scanned[t] = before;
    barrier();
    return total;
}

// Targets crowd toward both ends, as a t-digest's centroids do, and a small population has one for each value.
uint rankOf(uint target, uint count) {
    if (count <= pc.targets) return min(target, count - 1u);
    uint spare = count - pc.targets, fromEnd = pc.targets - 1u - target;
    float x = float(min(target + 1u, fromEnd)) / float(pc.targets);
    uint tail = uint(float(spare) * (x * x * (3.0 - 2.0 * x)));
    return target + (target < fromEnd ? tail : spare - tail);
}

// Whether a target's bin holds too many values: with 256 centroids, over 0.6% of them, down to 0.045% in the
// tails. It depends on the bin alone, so that all the targets in one bin agree.
bool isCoarse(uint target, uvec4 entry, uint count) {
    if (target >= pc.targets || entry.x == entry.y) return false;
    float tail = float(min(entry.z, count - entry.w)), all = float(count);
    float allowed = clamp(230.0 * tail, 0.23 * all, 3.07 * all) / float(pc.targets);
    return count <= pc.targets || float(entry.w - entry.z) > allowed;
}

void listRanges(uint count) {
    bool opens[2];
    UNROLL for (uint i = 0u; i < 2u; i++) {
        uint target = 2u * t + i;
        opens[i] = isCoarse(target, entries[i], count) && (target == 0u || rankOf(target - 1u, count) < entries[i].z);
        rangeLows[target] = 0xffffffffu;
    }
    rangeCount = scan(uint(opens[0]) + uint(opens[1]));
    rangeBits = uint(findMSB(BINS / max(rangeCount, 1u)));
    uint range = scanned[t];
    UNROLL for (uint i = 0u; i < 2u; i++) {
        if (opens[i]) {
            rangeLows[range] = entries[i].x;
            rangeHighs[range++] = entries[i].y;
        }
    }
}

// The bin that holds the counted value of this rank, and how many lie in the bins before it.
uvec2 binOfRank(uint rank) {
    uint row = 0u;
    UNROLL for (uint stride = THREADS / 2u; stride != 0u; stride /= 2u) if (scanned[row + stride] <= rank) row += stride;
    uint passed = scanned[row];
    uvec2 found = uvec2(0u);
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) {
        if (passed <= rank) found = uvec2(row * BINS_EACH + i, passed);
        passed += bins[row * BINS_EACH + i];
    }
    return found;
}

uint countBefore(uint bin) {
    uint row = bin / BINS_EACH, passed = scanned[row];
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) passed += i < bin % BINS_EACH ? bins[row * BINS_EACH + i] : 0u;
    return passed;
}

// Moves this thread's targets into the bins just counted, and returns whether they need another round.
bool narrowTargets(bool isFirstRound, uint count) {
    uint row = 0u;
    // Each thread starts at a different place in its row, to stay out of the others' memory banks.
    UNROLL for (uint i = 0u; i < BINS_EACH; i++) row += bins[t * BINS_EACH + (i + t / 2u) % BINS_EACH];
    scan(row);
    bool needsMore = false;
    UNROLL for (uint i = 0u; i < 2u; i++) {
        uint target = 2u * t + i, rank = rankOf(min(target, pc.targets - 1u), count);
        uvec4 entry = entries[i];
        if (isFirstRound) {
            uvec2 found = binOfRank(rank);
            entries[i] = uvec4(keysOfFirstBin(found.x), found.y, found.y + bins[found.x]);
        } else if (isCoarse(target, entry, count)) {
            uint firstBin = rangeAt(entry.x) << rangeBits, shift = shiftOfRange(entry.y - entry.x);
            uint offset = countBefore(firstBin) - entry.z;
            uvec2 found = binOfRank(rank + offset);
            uint low = entry.x + (found.x - firstBin << shift), below = found.y - offset;
            entries[i] = uvec4(low, low + min((1u << shift) - 1u, entry.y - low), below, below + bins[found.x]);
        }
        needsMore = needsMore || isCoarse(target, entries[i], count);
    }
    return needsMore;
}
