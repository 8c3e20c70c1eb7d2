// A query first tests all the points around it, and notes those that are close enough. If each call searched for one
// neighbour, every lane of a subgroup would wait each time for the one that had furthest to go.

const uint fieldNeighbours_BATCH_POINTS = 32u;
// This many batches hold the neighbours of a query that has about a thousand.
const uint fieldNeighbours_MOST_NOTES = 128u;

// The batches of the invocation's newest query, each as its `end` and its mask. A query that has more, or has lost them to
// a newer one, searches again from where it has got to.
uvec2 fieldNeighbours_notes[fieldNeighbours_MOST_NOTES];
uint fieldNeighbours_newestQuery = 0u;

// These are precise, so that every copy of the test gives the same, and two points agree about each other.
vec4 fieldNeighbours_nearestImages(vec4 differences, vec4 periods, vec4 inversePeriods) {
    precise vec4 turns = roundEven(differences * inversePeriods);
    precise vec4 offsets = fma(-turns, periods, differences);
    return mix(differences, offsets, greaterThan(periods, vec4(0.0)));
}

vec3 fieldNeighbours_offsetTo(uint rank, vec3 origin) {
    precise vec3 offset = fieldNeighbours_positionAt(rank) - origin;
    if (!fieldNeighbours_IS_PERIODIC) return offset;
    return fieldNeighbours_nearestImages(offset.xyzz, fieldNeighbours_grid.period.xyzz, fieldNeighbours_grid.inversePeriod.xyzz).xyz;
}

// Appends a bit for each of four points to the mask, which is set if it is a neighbour.
uint fieldNeighbours_testQuad(uint quad, vec3 origin, uint mask) {
    precise vec4 x = fieldNeighbours_quadOf(xs, quad) - origin.x;
    precise vec4 y = fieldNeighbours_quadOf(ys, quad) - origin.y;
    precise vec4 z = fieldNeighbours_USES_Z ? fieldNeighbours_quadOf(zs, quad) - origin.z : vec4(0.0);
    if (fieldNeighbours_IS_PERIODIC) {
        vec3 period = fieldNeighbours_grid.period;
        vec3 inverse = fieldNeighbours_grid.inversePeriod;
        x = fieldNeighbours_nearestImages(x, period.xxxx, inverse.xxxx);
        y = fieldNeighbours_nearestImages(y, period.yyyy, inverse.yyyy);
        z = fieldNeighbours_nearestImages(z, period.zzzz, inverse.zzzz);
    }
    // Shifting a sign in is one instruction, and a comparison would be three.
    precise vec4 excess = fma(z, z, fma(y, y, fma(x, x, vec4(-fieldNeighbours_grid.radiusSquared))));
    uvec4 signs = floatBitsToUint(excess) >> 31;
    mask = (mask << 1) | signs.x;
    mask = (mask << 1) | signs.y;
    mask = (mask << 1) | signs.z;
    return (mask << 1) | signs.w;
}

// Tests the first batch of what is left of a run, and takes that off it. The mask has a bit for each neighbour, and its
// lowest stands for the batch's last point.
uint fieldNeighbours_testBatch(vec3 origin, inout fieldNeighbours_Run run) {
    uint quad = run.first / 4u;
    uint end = min(run.end, (4u * quad) + fieldNeighbours_BATCH_POINTS);

    uint mask = 0u;
    // Not a do-while loop: Mesa 22.3 on the CPU loses what its last trip loaded, in lanes that leave before the others.
    [[dont_unroll]] for (; 4u * quad < end; quad++) mask = fieldNeighbours_testQuad(quad, origin, mask);

    mask = bitfieldExtract(mask, int((4u * quad) - end), int(end - run.first));
    run.first = end;
    return mask;
}

// Notes the batches that have a neighbour from rank `from` on, up to `most` of them, and says how many those are.
uint fieldNeighbours_search(vec3 origin, uint from, uint most) {
    fieldNeighbours_Surroundings around = fieldNeighbours_surroundingsOf(origin);
    uint noted = 0u;
    bool isSecond = false;
    uint layers = fieldNeighbours_USES_Z ? fieldNeighbours_grid.layers : 1u;
    // All lanes finish one run before any starts the next, which keeps their loads close together.
    [[dont_unroll]] for (uint layer = 0u; layer < layers; layer++) {
        [[dont_unroll]] for (uint row = 0u; row < 3u;) {
            fieldNeighbours_Run run = fieldNeighbours_runOf(around, isSecond);
            run.first = max(run.first, from);
            [[dont_unroll]] while (run.first < run.end && noted < most) {
                uint mask = fieldNeighbours_testBatch(origin, run);
                fieldNeighbours_notes[noted] = uvec2(run.first, mask);
                noted += min(mask, 1u);
            }
            isSecond = run.isFollowed;
            if (!isSecond) {
                fieldNeighbours_turn(around.rows);
                row++;
            }
        }
        fieldNeighbours_turn(around.layers);
    }
    return noted;
}

FieldNeighbourWalk fieldNeighbours_startWalk(vec3 position) {
    if (!fieldNeighbours_USES_Z || fieldNeighbours_grid.isPlane != 0u) position.z = 0.0;
    bool isFinite = all(fieldNeighbours_areFinite(position));
    vec3 origin = fieldNeighbours_settled(isFinite ? position : vec3(0.0));
    uint noted = fieldNeighbours_search(origin, 0u, isFinite ? fieldNeighbours_MOST_NOTES : 0u);
    return FieldNeighbourWalk(origin, 0u, 0u, ++fieldNeighbours_newestQuery, 0u, noted);
}

// The walk has been in the user's hands, and may be that of another grid, so no index in it is trusted.
void fieldNeighbours_nextBatch(inout FieldNeighbourWalk walk) {
    bool hasNotes = walk.taken < walk.noted;
    if (hasNotes ? walk.query != fieldNeighbours_newestQuery : walk.noted == fieldNeighbours_MOST_NOTES) {
        walk.noted = fieldNeighbours_search(walk.origin, walk.end, fieldNeighbours_MOST_NOTES);
        walk.taken = 0u;
        walk.query = ++fieldNeighbours_newestQuery;
    }
    if (walk.taken < walk.noted) {
        uvec2 note = fieldNeighbours_notes[walk.taken % fieldNeighbours_MOST_NOTES];
        walk.taken++;
        walk.end = note.x;
        walk.mask = note.y;
    }
}
