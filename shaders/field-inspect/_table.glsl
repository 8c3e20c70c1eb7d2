// Records values in a loop, which a driver compiles once however many they are. The shader leaves a few of them in
// arrays, and a table in memory says what they are.

// src/layout.rs says the same.
const uint MOST_PASSED = 64u, GIVEN_WORDS = 128u, MOST_OF_PAGE = 12u;

// One quad of the table.
struct Row {
    uint record;
    uint column;
    uint type;
    uint lanes; // 0 if there are only runs to count
};

// What an invocation has seen of one value.
struct Part {
    uint runs;
    uint nans;
    uint infs;
    bool isWeighted;
    uvec4 low;
    uvec4 high;
    uvec4 picked;
};

Row fieldInspectRow(const uint table, const uint index) {
    uvec4 quad = Quads(ADDRESS).quad[(table / 4u) + index];
    return Row(quad.x, quad.y, quad.z, quad.w);
}

Part fieldInspectSinglePart(const Row row, const uint runs, const uvec4 bits) {
    uint flaw = fieldInspectFlaw(row.type, bits);
    uvec4 keys = fieldInspectKeys(row.type, bits);
    return Part(runs, uint(flaw == NANS), uint(flaw == INFS), false, keys, keys, bits);
}

void fieldInspectRecordPart(const Row row, const Part part) {
    bool isClean = fieldInspectFlaw(row.type, part.picked) == 0u;
    uvec3 arrival = fieldInspectArrive(row.record, isClean);
    uvec4 lowest = fieldInspectKnown(row.record, LOWEST), highest = fieldInspectKnown(row.record, HIGHEST);
    fieldInspectCountFlaws(row.record, NANS, part.nans);
    fieldInspectCountFlaws(row.record, INFS, part.infs);
    if (row.lanes != 0u && part.nans + part.infs < part.runs) {
        fieldInspectWiden(row.record, row.lanes, part.low, part.high, lowest, highest);
    }
    uint level = fieldInspectDrawLevel(row.record, fieldInspectTicket(row.record, arrival), part.runs, isClean);
    if (row.lanes == 0u || level == NONE || !isClean) return;
    uint place = fieldInspectReserveClean(row.record, level);
    fieldInspectKeep(row.column, level, place, row.lanes, part.picked);
    if (part.isWeighted) fieldInspectKeep(row.column + (row.lanes * COLUMN_WORDS), level, place, 1u, uvec4(part.runs));
}

// Spare lanes of `words` hold anything.
void fieldInspectRecordRow(const uint table, const uint index, const uvec4 words) {
    Row row = fieldInspectRow(table, index);
    uvec4 bits = mix(uvec4(0u), words, lessThan(uvec4(0u, 1u, 2u, 3u), uvec4(row.lanes)));
    fieldInspectRecordPart(row, fieldInspectSinglePart(row, 1u, bits));
}

// On a GPU, each stretch of code passes its values as it ends.
uvec4 fieldInspectPassed[MOST_PASSED];

void fieldInspectRecordPassed(const uint table, const uint rows) {
    [[dont_unroll]] for (uint index = 0u; index < rows; index++) {
        fieldInspectRecordRow(table, index, fieldInspectPassed[index]);
    }
}

// A very long shader keeps one copy of this. NVIDIA's driver gives such a function the wrong part of a global array, so
// the values come as an argument, one after another.
void fieldInspectRecordGiven(const uint table, const uint rows, const uint given[GIVEN_WORDS]) {
    uint words[GIVEN_WORDS] = given, start = 0u;
    [[dont_unroll]] for (uint index = 0u; index < rows; index++) {
        uvec4 at = (start + uvec4(0u, 1u, 2u, 3u)) % GIVEN_WORDS;
        fieldInspectRecordRow(table, index, uvec4(words[at.x], words[at.y], words[at.z], words[at.w]));
        start += fieldInspectRow(table, index).lanes;
    }
}

// Lavapipe compiles each copy of that loop slowly, and counts its trips against the shader's own. So there the values
// wait in variables until the invocation ends, and src/rewrite/table.rs gives fieldInspectLoadPage a body that copies a
// few of them, a page, into these arrays.
uint fieldInspectPage = 0u;
uvec4 fieldInspectPageCounts[MOST_OF_PAGE]; // the runs, the NaNs, the Infs, and whether the runs were folded
uvec4 fieldInspectPageLows[MOST_OF_PAGE];
uvec4 fieldInspectPageHighs[MOST_OF_PAGE];
uvec4 fieldInspectPagePicks[MOST_OF_PAGE];

void fieldInspectLoadPage() {}

void fieldInspectRecordPages(const uint table, const uint rows, const uint rowsOfPage) {
    [[dont_unroll]] for (fieldInspectPage = 0u; fieldInspectPage * rowsOfPage < rows; fieldInspectPage++) {
        fieldInspectLoadPage();
        uint start = fieldInspectPage * rowsOfPage;
        [[dont_unroll]] for (uint index = 0u; index < min(rowsOfPage, rows - start); index++) {
            Row row = fieldInspectRow(table, start + index);
            uvec4 counts = fieldInspectPageCounts[index], picked = fieldInspectPagePicks[index];
            Part part = fieldInspectSinglePart(row, counts.x, picked);
            if (counts.w != 0u) {
                part = Part(counts.x, counts.y, counts.z, true, fieldInspectPageLows[index], fieldInspectPageHighs[index], picked);
            }
            if (part.runs != 0u) fieldInspectRecordPart(row, part);
        }
    }
}

// Lavapipe allows an invocation only so many trips in all, and then runs every loop once.
void fieldInspectCheckLoops() {
    uint wanted = HEADER.testTrips, hashed = 1u;
    [[dont_unroll]] for (uint trip = 0u; trip < wanted; trip++) hashed = (hashed * hashed) + 1u;
    if (hashed != 5u) MEMORY[IS_CUT] = 1u;
}
