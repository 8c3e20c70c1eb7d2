// Records all of an invocation's values in one loop, which a driver compiles once however many they are. The shader
// leaves them in two arrays, and a table says where.
#extension GL_EXT_control_flow_attributes : require

layout(constant_id = 906) const uint fieldInspectTallyWords = 1u;
layout(constant_id = 907) const uint fieldInspectKeptWords = 1u;
// Counts and extremes, which start at zero.
uint fieldInspectTallies[fieldInspectTallyWords];
// The last value of a line that runs once, and the picked one of a line that repeats.
uint fieldInspectKept[fieldInspectKeptWords];

// One row of the table. src/layout.rs says the same.
struct Row {
    uint record;
    uint column;
    uint type;
    uint lanes;   // 0 if there are only runs to count
    uint runs;    // an index into the tallies
    uint kept;
    uint tallies; // the NaNs, the Infs, and then the lowest and the highest keys; NONE if it runs once
    uint unused;
};
const uint ROW_QUADS = 2u;

#define FOUR(array, at, lanes) uvec4(array[at], array[at + min(1u, lanes - 1u)], array[at + min(2u, lanes - 1u)], array[at + lanes - 1u])

void fieldInspectRecordRow(const Row row, const uint runs) {
    uint lanes = max(row.lanes, 1u);
    uvec4 bits = FOUR(fieldInspectKept, row.kept, lanes);
    uint flaw = fieldInspectFlaw(row.type, bits);
    uint nans = uint(flaw == NANS), infs = uint(flaw == INFS);
    uvec4 low = fieldInspectKeys(row.type, bits), high = low;
    if (row.tallies != NONE) {
        nans = fieldInspectTallies[row.tallies];
        infs = fieldInspectTallies[row.tallies + 1u];
        low = ~FOUR(fieldInspectTallies, row.tallies + 2u, lanes);
        high = FOUR(fieldInspectTallies, row.tallies + 2u + lanes, lanes);
    }

    uint level = fieldInspectVisit(row.record, runs, flaw == 0u);
    if (row.lanes == 0u) return;
    fieldInspectCountFlaws(row.record, NANS, nans);
    fieldInspectCountFlaws(row.record, INFS, infs);
    if (nans + infs < runs) fieldInspectWiden(row.record, lanes, low, high);
    if (level == NONE || flaw != 0u) return;
    uint place = fieldInspectReserve(row.record, level, fieldInspectHasRoom(row.record, level));
    fieldInspectKeep(row.column, level, place, lanes, bits);
    if (row.tallies != NONE) fieldInspectKeep(row.column + (lanes * COLUMN_WORDS), level, place, 1u, uvec4(runs));
}

// Lavapipe's time to compile grows with the cube of the stores to an array. There the shader keeps its values in
// variables, and src/rewrite/table.rs gives this a body that copies those of a few rows, a page, into the arrays.
uint fieldInspectPage = 0u;
void fieldInspectLoadPage() {}

void fieldInspectRecordTable(const uint table, const uint rows, const uint rowsOfPage) {
    [[dont_unroll]] for (fieldInspectPage = 0u; fieldInspectPage * rowsOfPage < rows; fieldInspectPage++) {
        fieldInspectLoadPage();
        uint start = fieldInspectPage * rowsOfPage, end = min(start + rowsOfPage, rows);
        [[dont_unroll]] for (uint index = start; index < end; index++) {
            uint at = (table / 4u) + (index * ROW_QUADS);
            uvec4 first = Quads(ADDRESS).quad[at], second = Quads(ADDRESS).quad[at + 1u];
            Row row = Row(first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w);
            uint runs = fieldInspectTallies[row.runs];
            if (runs != 0u) fieldInspectRecordRow(row, runs);
        }
    }
}

// Lavapipe allows an invocation only so many trips in all, and then runs every loop once.
void fieldInspectCheckLoops() {
    uint wanted = HEADER.testTrips, hashed = 1u;
    [[dont_unroll]] for (uint trip = 0u; trip < wanted; trip++) hashed = (hashed * hashed) + 1u;
    if (hashed != 5u) MEMORY[IS_CUT] = 1u;
}
