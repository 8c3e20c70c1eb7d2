// The first round's bins. They follow the floats' own spacing over the 16 octaves under the largest magnitude, and
// are four times finer in the top five.

// The channel's least and greatest key, and the largest magnitude's exponent as its bits have it.
uvec2 span;
int exponent;
uint smallest, knee, firstShift;
int zeroBin;

uint bitsOfKey(uint key) { return key ^ (key >> 31 != 0u ? 0x80000000u : 0xffffffffu); }

uint stretched(uint size) { return size - smallest + 3u * (max(size, knee) - knee); }
uint leastStretchedTo(uint place) { return smallest + place - (max(smallest + place, knee) - knee) * 3u / 4u; }

// Zero has a bin, and so has all that is under `smallest`, on each side.
int binFromZero(uint bits) {
    uint size = bits & 0x7fffffffu;
    int distance = int(size < smallest ? min(size, 1u) : (stretched(size) >> firstShift) + 2u);
    return int(bits) < 0 ? -distance : distance;
}

// `extremes` are the counters' MIN and MAX. An empty channel gets the keys of zero.
void planFirstRound(uvec2 extremes) {
    span = extremes.y == 0u ? uvec2(0x80000000u) : uvec2(~extremes.x, extremes.y);
    uvec2 ends = uvec2(bitsOfKey(span.x), bitsOfKey(span.y)), sizes = ends & 0x7fffffffu;
    uint largest = max(sizes.x, sizes.y);
    exponent = int(max(largest >> 23, 1u));
    smallest = max(max(largest, (16u << 23) + 1u) - (16u << 23), int(ends.x ^ ends.y) < 0 ? 0u : min(sizes.x, sizes.y));
    knee = max(max(largest, 5u << 23) - (5u << 23), smallest);
    uint width = stretched(max(sizes.x, smallest)) + stretched(max(sizes.y, smallest));
    firstShift = uint(findMSB(width / (BINS - 6u)) + 1);
    zeroBin = -binFromZero(ends.x);
}

uvec2 keysOfFirstBin(uint bin) {
    int distance = int(bin) - zeroBin;
    uint steps = uint(abs(distance));
    uvec2 sizes = uvec2(leastStretchedTo(steps - 2u << firstShift), leastStretchedTo(steps - 1u << firstShift) - 1u);
    if (steps < 2u) sizes = steps * uvec2(1u, smallest - 1u);
    return clamp(distance < 0 ? 0x7fffffffu - sizes.yx : 0x80000000u + sizes, span.x, span.y);
}
