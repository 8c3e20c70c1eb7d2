// A staggered grid of N by N cells, with y up. A cell holds the flow through its left face and through its bottom face.

layout(binding = 0) readonly buffer Velocity { vec2 a[]; } velocity;

const float LID_SPEED = 1.0;

int indexOf(ivec2 cell) {
    return (cell.y * N) + cell.x;
}

// Through a cell's left face. Past the floor and the lid it is mirrored, so that the water sticks to them.
float rightward(ivec2 cell) {
    if (cell.x <= 0 || cell.x >= N) return 0.0;
    float inside = velocity.a[indexOf(ivec2(cell.x, clamp(cell.y, 0, N - 1)))].x;
    if (cell.y >= N) return (2.0 * LID_SPEED) - inside;
    return cell.y < 0 ? -inside : inside;
}

// Through a cell's bottom face, and mirrored past the side walls.
float upward(ivec2 cell) {
    if (cell.y <= 0 || cell.y >= N) return 0.0;
    float inside = velocity.a[indexOf(ivec2(clamp(cell.x, 0, N - 1), cell.y))].y;
    return (cell.x < 0 || cell.x >= N) ? -inside : inside;
}

const ivec2 RIGHT = ivec2(1, 0);
const ivec2 UP = ivec2(0, 1);

// At a place in the picture, which runs from 0 to 1 with y down. The result has y down too.
vec2 flowAt(vec2 place) {
    vec2 inCells = float(N) * vec2(place.x, 1.0 - place.y);
    vec2 amongLeftFaces = inCells - vec2(0.0, 0.5);
    vec2 amongBottomFaces = inCells - vec2(0.5, 0.0);

    ivec2 cell = ivec2(floor(amongLeftFaces));
    vec2 share = fract(amongLeftFaces);
    float x = mix(mix(rightward(cell), rightward(cell + RIGHT), share.x),
                  mix(rightward(cell + UP), rightward(cell + UP + RIGHT), share.x), share.y);
    cell = ivec2(floor(amongBottomFaces));
    share = fract(amongBottomFaces);
    float y = mix(mix(upward(cell), upward(cell + RIGHT), share.x),
                  mix(upward(cell + UP), upward(cell + UP + RIGHT), share.x), share.y);
    return vec2(x, -y);
}
