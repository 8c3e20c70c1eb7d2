// What all the shaders know of the water. Its density at rest is 1 tonne a cubic metre, so pressures are in kilopascals.
{% property "near" %}

struct Drop {
    vec2 position;
    vec2 velocity;
    float density;
    float dye;  // how high in the column it began, from 0 to 1
    float spin; // the vorticity around it
};

const vec2 TANK_SIZE = float(TANK) * vec2(1.0, 9.0 / 16.0);
const float GRAVITY = 9.81;
const float SOUND_SPEED = float(SOUND);
const float DROP_MASS = float(SPACING) * float(SPACING);
const float PI = 3.14159265;
// The share of a radius that sound, carried along by the fastest drop, may cross in one substep.
const float COURANT = 0.3;

float substepFor(float fastest) {
    return COURANT * nearRadius() / (SOUND_SPEED + fastest);
}

// Water that is thinner than at rest parts, and does not pull.
float pressureOf(float density) {
    return SOUND_SPEED * SOUND_SPEED * max(density - 1.0, 0.0);
}

// Wendland's kernel in a plane, times a drop's mass.
float weightAt(float distance2) {
    float radius = nearRadius();
    float q = sqrt(distance2) / radius;
    float rest2 = (1.0 - q) * (1.0 - q);
    return DROP_MASS * 7.0 / (PI * radius * radius) * rest2 * rest2 * (1.0 + (4.0 * q));
}

// The gradient of that weight is this times the offset to the neighbour.
float slopeAt(float distance2) {
    float radius2 = nearRadius() * nearRadius();
    float rest = 1.0 - sqrt(distance2 / radius2);
    return DROP_MASS * 140.0 / (PI * radius2 * radius2) * rest * rest * rest;
}

// The walls are mirrors. The neighbours of a position's reflection, reflected back, stand for the water behind a wall.
// A position is seen as it is, in the nearest side wall, in the floor or the lid, and in both.
const int VIEWS = 4;

struct View {
    vec2 position;
    vec2 flip;   // -1 along a reflected axis, and else 1
    bool isNear; // whether it can have any neighbours
};

View viewOf(vec2 position, int number) {
    vec2 isReflected = vec2(number % 2, number / 2);
    vec2 toWall = isReflected * ((TANK_SIZE * step(0.5 * TANK_SIZE, position)) - position);
    return View(position + (2.0 * toWall), 1.0 - (2.0 * isReflected), length(toWall) < nearRadius());
}
