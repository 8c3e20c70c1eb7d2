// What the birds, the falcon and the picture share.

struct Falcon {
    vec3 place;
    vec3 velocity;
};

const float CRUISING_SPEED = 0.3;
const float TURN = 6.2831853;

// The direction of a vector, or nothing if it has none.
vec3 directionOf(vec3 vector) {
    return vector / max(length(vector), 1e-9);
}

// The point under the mouse that is as far from the camera as the middle of the sky.
vec3 pointUnder(vec2 mouse, mat4 viewProjection) {
    vec4 middle = viewProjection[3];
    vec4 point = inverse(viewProjection) * vec4(((2.0 * mouse) - 1.0) * middle.w, middle.zw);
    return point.xyz / point.w;
}
