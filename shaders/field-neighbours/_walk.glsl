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
vec3 fieldNeighbours_difference(vec3 origin, vec3 position) {
    precise vec3 difference = position - origin;
    return difference;
}

vec3 fieldNeighbours_nearestImage(vec3 difference) {
    vec3 period = fieldNeighbours_grid.period;
    precise vec3 turns = roundEven(difference * fieldNeighbours_grid.inversePeriod);
    precise vec3 offset = fma(-turns, period, difference);
    return mix(difference, offset, greaterThan(period, vec3(0.0)));
}

float fieldNeighbours_squareAdded(vec3 offset, float to) {
    precise float sum = fma(offset.z, offset.z, fma(offset.y, offset.y, fma(offset.x, offset.x, to)));
    return sum;
}

// Tests the first batch of what is left of a run, and takes that off it. The mask has a bit for each neighbour, and its
// lowest stands for the batch's last point.
uint fieldNeighbours_testBatch(vec3 origin, inout fieldNeighbours_Run run) {
    float radiusSquared = fieldNeighbours_grid.radiusSquared;
    bool isPeriodic = fieldNeighbours_grid.isPeriodic != 0u;
    uint quad = run.first / 4u;
    uint end = min(run.end, (4u * quad) + fieldNeighbours_BATCH_POINTS);

    uint mask = 0u;
    // Not a do-while loop: Mesa 22.3 on the CPU loses what its last trip loaded, in lanes that leave before the others.
    [[dont_unroll]] for (; 4u * quad < end; quad++) {
        mat4x3 offsets = fieldNeighbours_quadAt(quad);
        [[unroll]] for (int k = 0; k < 4; k++) offsets[k] = fieldNeighbours_difference(origin, offsets[k]);
        if (isPeriodic) {
            [[unroll]] for (int k = 0; k < 4; k++) offsets[k] = fieldNeighbours_nearestImage(offsets[k]);
        }
        [[unroll]] for (int k = 0; k < 4; k++) {
            // Shifting a sign in is one instruction, and a comparison would be three.
            float excess = fieldNeighbours_squareAdded(offsets[k], -radiusSquared);
            mask = (mask << 1) | (floatBitsToUint(excess) >> 31);
        }
    }

    mask = bitfieldExtract(mask, int((4u * quad) - end), int(end - run.first));
    run.first = end;
    return mask;
}

// Notes the batches that have a neighbour from rank `from` on, up to `most` of them, and says how many those are.
uint fieldNeighbours_search(vec3 origin, uint from, uint most) {
    fieldNeighbours_Surroundings around = fieldNeighbours_surroundingsOf(origin);
    uint noted = 0u;
    bool isSecond = false;
    // All lanes finish one run before any starts the next, which keeps their loads close together.
    [[dont_unroll]] for (uint layer = 0u; layer < fieldNeighbours_grid.layers; layer++) {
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
    if (fieldNeighbours_grid.isPlane != 0u) position.z = 0.0;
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
