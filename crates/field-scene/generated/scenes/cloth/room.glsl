// What the simulation and the draws both know of the room.

const float FLOOR_HEIGHT = -0.85;

// Two triangles make a square. These are its corners, by vertex.
ivec2 cornerOf(int vertex) {
    const ivec2 CORNERS[6] = ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(0, 1), ivec2(1, 0), ivec2(1, 1));
    return CORNERS[vertex % 6];
}
