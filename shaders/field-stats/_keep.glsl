// Keeps a partial's values side by side in its stream's pages, for as long as the step may have no more than `keep`.
//
// One channel may need all of `keep`, and yet every channel is sure of its equal share. So a page beyond a channel's
// share is only borrowed. Once the step is past `keep`, that channel will be a draw anyway, and others take its pages.

const uint FIELD_STATS_FREE = 0u, FIELD_STATS_RELEASED = 0xffffffffu;
// At least one shared page in 17 is there for the taking, so this many tries fail less than once in 10^13 claims.
const uint FIELD_STATS_MOST_TRIES = 512u;

uint fieldStatsImplStreamCount(FieldStatsBank bank) { return bank.channels * bank.shards; }
uint fieldStatsImplFirstSharedPage(FieldStatsBank bank) { return bank.homePages * fieldStatsImplStreamCount(bank); }

// Nothing here divides. A claim is rare, but its registers are set aside in every shader that records, and a division
// takes so many that an H100 would run a quarter fewer subgroups at a time.
uint fieldStatsImplRandomPage(uint sharedPages, uint tag, uint tries) {
    return fieldStatsImplShareOf(fieldScramble(tag * FIELD_STATS_MOST_TRIES + tries), sharedPages);
}

// Marks a shared page with the tag, and returns it. All who race with one tag try the same pages in the same order, so
// they end on the same page, and nobody waits.
uint fieldStatsImplTakePage(FieldStatsBank bank, uint tag, bool isPastKeep) {
    FieldStatsPageStates states = FieldStatsPageStates(bank.pageStates);
    // Streams that grow alike all get their first choice.
    uint page = tag - fieldStatsImplFirstSharedPage(bank);
    if (page >= bank.sharedPages) page = fieldStatsImplRandomPage(bank.sharedPages, tag, 0u);
    [[dont_unroll]] for (uint tries = 1u; tries <= FIELD_STATS_MOST_TRIES; tries++) {
        uint owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_FREE, tag);
        if (isPastKeep && owner == FIELD_STATS_RELEASED) {
            owner = atomicCompSwap(states.page[page].owner, FIELD_STATS_RELEASED, tag);
            if (owner == FIELD_STATS_RELEASED) owner = tag;
        }
        if (owner == FIELD_STATS_FREE || owner == tag) return page;
        page = fieldStatsImplRandomPage(bank.sharedPages, tag, tries);
    }
    return FIELD_STATS_NO_PAGE;
}

// Fills an entry of the page table, whose index is its page's tag, and returns the entry.
uint fieldStatsImplClaim(FieldStatsBank bank, uint stream, uint tableIndex) {
    FieldStatsTallies tallies = FieldStatsTallies(bank.tallies);
    // Each page that a stream claims follows a full one, so these counts of pages prove as many values.
    uint keepPages = bank.keep >> bank.pageBits;
    bool isPastKeep = tallies.claimedPages > keepPages;
    uint channel = fieldStatsImplDividedByShards(bank, stream);
    bool borrows = tallies.channel[channel].claimedPages * bank.channels > keepPages;
    if (isPastKeep && borrows) return FIELD_STATS_NO_PAGE;

    uint page = fieldStatsImplTakePage(bank, tableIndex, isPastKeep), entry = page;
    if (page != FIELD_STATS_NO_PAGE) entry = 2u * (fieldStatsImplFirstSharedPage(bank) + page) + (borrows ? FIELD_STATS_BORROWED : 0u);
    // Racers can differ on whether the step is past `keep`, so the table has the last word.
    uint earlier = atomicCompSwap(FieldWords(bank.pageTable).word[tableIndex], FIELD_STATS_UNCLAIMED, entry);
    if (earlier != FIELD_STATS_UNCLAIMED) return earlier;
    atomicAdd(tallies.claimedPages, 1u);
    atomicAdd(tallies.channel[channel].claimedPages, 1u);
    return entry;
}

// The page table's entry for a stream's n-th page.
uint fieldStatsImplFindPage(FieldStatsBank bank, uint stream, uint n) {
    uint tableIndex = n * fieldStatsImplStreamCount(bank) + stream;
    if (n < bank.homePages) return 2u * tableIndex;
    if (n >= bank.streamPages) return FIELD_STATS_NO_PAGE;
    uint entry = FieldLiveWords(bank.pageTable).word[tableIndex];
    return entry != FIELD_STATS_UNCLAIMED ? entry : fieldStatsImplClaim(bank, stream, tableIndex);
}

// A borrowed page can be taken only when it is full, so that no late write can land among its new owner's values.
void fieldStatsImplNoteWritten(FieldStatsBank bank, uint page, uint values) {
    FieldStatsPageStates states = FieldStatsPageStates(bank.pageStates);
    uint sharedPage = page - fieldStatsImplFirstSharedPage(bank);
    if (atomicAdd(states.page[sharedPage].written, values) + values == (1u << bank.pageBits)) {
        atomicExchange(states.page[sharedPage].owner, FIELD_STATS_RELEASED);
    }
}

// All peers call this, and the first has the partial's place. It returns whether this lane's value, if any, was kept.
bool fieldStatsImplKeep(FieldStatsBank bank, uint stream, uint peers, uint finiteLanes, uint firstPlace, uint key) {
    uint lane = fieldStatsImplLane(), pageValues = 1u << bank.pageBits;
    bool isFinite = ((finiteLanes >> lane) & 1u) != 0u, hasPlace = fieldStatsImplAreHere(peers);
    firstPlace = FIELD_STATS_FROM_LANE(firstPlace, uint(findLSB(peers)));
    uint place = firstPlace + fieldStatsImplRankIn(finiteLanes), within = place & (pageValues - 1u);

    // A partial can run over into a second page. Its first value's lane finds the one page, and its last's the other.
    bool runsOver = (place >> bank.pageBits) != (firstPlace >> bank.pageBits);
    uint leader = isFinite ? uint(runsOver ? findMSB(finiteLanes) : findLSB(finiteLanes)) : lane;
    bool leads = isFinite && hasPlace && leader == lane;
    uint entry = FIELD_STATS_NO_PAGE;
    if (leads) entry = fieldStatsImplFindPage(bank, stream, place >> bank.pageBits);
    bool hasMet = fieldStatsImplAreHere(peers);
    entry = FIELD_STATS_FROM_LANE(entry, leader);

    bool isKept = isFinite && hasPlace && hasMet && entry != FIELD_STATS_NO_PAGE;
    bool isBorrowed = isKept && (entry & FIELD_STATS_BORROWED) != 0u;
    uint at = ((entry / 2u) << bank.pageBits) + within, replaced = 0u;
    if (isKept && !isBorrowed) FieldWords(bank.pages).word[at] = key;
    // An atomic has landed once it has answered, and no word here is ever all ones. A fence would say the same, but
    // lavapipe takes a fence for a barrier, and then ends a whole workgroup when one of its subgroups ends.
    if (isBorrowed) replaced = atomicExchange(FieldWords(bank.pages).word[at], key);
    bool haveAllWritten = (fieldStatsImplLanesWhere(replaced != ~0u) & peers) == peers;
    if (leads && isBorrowed && haveAllWritten) {
        fieldStatsImplNoteWritten(bank, entry / 2u, runsOver ? within + 1u : min(uint(bitCount(finiteLanes)), pageValues - within));
    }
    return isKept || !isFinite;
}
