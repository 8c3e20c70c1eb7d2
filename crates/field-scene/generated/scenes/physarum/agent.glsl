// What the passes agree on. Positions run from -1 to 1 across the dish.

struct Agent {
    vec2 position;
    float heading; // in radians
    float pace;    // scales its speed and its reach, so that fine veins and broad ones grow together
};

layout(std430, binding = 0) buffer Agents { Agent agents[]; };

const float TURN = 6.28318531;
const float DISH_RADIUS = 0.96;

vec2 direction(float angle) {
    return vec2(cos(angle), sin(angle));
}

// Two uniform numbers from 0 to 1 give each part of the dish the same chance.
vec2 placeInDish(vec2 chance) {
    return DISH_RADIUS * sqrt(chance.x) * direction(TURN * chance.y);
}
