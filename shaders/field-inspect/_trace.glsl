// What single invocations leave: their captured values, and the trail of the one that is followed.

// The stage's own file defines these.
uint fieldInspectElement();
uint fieldInspectNumber();

uint fieldInspectCaptureAt = NONE;
// The next entry of the trail, if this invocation is followed.
uint fieldInspectTrailAt = NONE;
uint fieldInspectTrailTime = 0u;

// An entry is the number of its site with the time, and then up to eight words.
const uint TRAIL_ENTRY_QUADS = 3u;

void fieldInspectBeginCaptures(const uint wordsEach) {
    uint element = fieldInspectIsOn ? fieldInspectElement() : NONE;
    fieldInspectCaptureAt = element == NONE ? NONE : element * wordsEach;
}

// A captured value is a word that says that it is there, and then its own words.
void fieldInspectCapture(const uint offset, const uint words, const uvec4 bits) {
    if (fieldInspectCaptureAt == NONE) return;
    Words captures = Words(STAGE == 0u ? HEADER.captures : HEADER.fragmentCaptures);
    uint at = fieldInspectCaptureAt + offset;
    captures.word[at] = bits.x;
    if (words > 1u) captures.word[at + 1u] = bits.y;
    if (words > 2u) captures.word[at + 2u] = bits.z;
    if (words > 3u) captures.word[at + 3u] = bits.w;
}

// Several fragments can fall on one pixel. Whichever takes the length writes the trail, until it puts that back.
void fieldInspectBeginTrail() {
    if (!fieldInspectIsOn || HEADER.isFollowing == 0u || fieldInspectNumber() != HEADER.followed) return;
    fieldInspectTrailAt = atomicExchange(MEMORY[TRAIL_LENGTHS + STAGE], NONE);
    fieldInspectTrailTime = atomicAdd(Words(HEADER.clock).word[0], 1u);
}

// `trail` is the word at which the stage's trail starts. The length stops at one past the room, which says that it is cut.
void fieldInspectFollow(const uint trail, const uint site, const uvec4 bits, const bool isWide, const uvec4 highBits) {
    if (fieldInspectTrailAt < TRAIL_ROOM) {
        uint at = (trail / 4u) + (fieldInspectTrailAt * TRAIL_ENTRY_QUADS);
        Quads(ADDRESS).quad[at] = uvec4(site, fieldInspectTrailTime, 0u, 0u);
        Quads(ADDRESS).quad[at + 1u] = bits;
        if (isWide) Quads(ADDRESS).quad[at + 2u] = highBits;
    }
    fieldInspectTrailAt += uint(fieldInspectTrailAt <= TRAIL_ROOM);
}

void fieldInspectEndTrail() {
    if (fieldInspectTrailAt != NONE) atomicExchange(MEMORY[TRAIL_LENGTHS + STAGE], fieldInspectTrailAt);
    fieldInspectTrailAt = NONE;
}
