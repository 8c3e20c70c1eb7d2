#version 450
// Shows v as a glossy relief, lit from the upper left.

layout(std430, binding = 0) readonly buffer Grid { vec2 cells[]; } grid;

layout(push_constant) uniform Draw {
    ivec2 size;
    float aspect;
} pc;

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 pixel;

const vec3 FLOOR = vec3(0.03, 0.035, 0.1);
const vec3 INNER = vec3(1.0, 0.66, 0.2);
const vec3 MIDDLE = vec3(0.95, 0.25, 0.42);
const vec3 OUTER = vec3(0.2, 0.45, 1.0);
const vec3 LIGHT = normalize(vec3(-0.5, -0.6, 0.65));

// v and its slope at a point, from a cubic B-spline through the 16 nearest cells.
vec3 surface(vec2 point) {
    vec2 t = fract(point), s = 1.0 - t;
    vec2 weights[4] = vec2[](s * s * s / 6.0, t * t * (0.5 * t - 1.0) + 2.0 / 3.0,
                             s * s * (0.5 * s - 1.0) + 2.0 / 3.0, t * t * t / 6.0);
    vec2 slopes[4] = vec2[](-0.5 * s * s, t * (1.5 * t - 2.0), s * (2.0 - 1.5 * s), 0.5 * t * t);
    vec3 sum = vec3(0.0);
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            ivec2 cell = (ivec2(floor(point)) + ivec2(x, y) - 1 + pc.size) % pc.size;
            float v = grid.cells[cell.y * pc.size.x + cell.x].y;
            sum += v * vec3(weights[x].x * weights[y].y, slopes[x].x * weights[y].y, weights[x].x * slopes[y].y);
        }
    }
    return sum;
}

void main() {
    // The grid fills the picture and keeps its cells square.
    float shape = pc.aspect * float(pc.size.y) / float(pc.size.x);
    vec2 place = screen * vec2(min(1.0, shape), min(1.0, 1.0 / shape));
    vec3 v = surface((0.5 * place + 0.5) * vec2(pc.size) - 0.5);

    vec3 normal = normalize(vec3(-8.0 * v.yz, 1.0));
    float raised = smoothstep(0.08, 0.26, v.x);
    vec3 hue = mix(mix(INNER, MIDDLE, smoothstep(0.15, 0.6, length(place))), OUTER, smoothstep(0.55, 1.05, length(place)));
    vec3 paint = mix(FLOOR, hue, raised);
    float diffuse = 0.15 + max(dot(normal, LIGHT), 0.0);
    float gloss = pow(max(dot(normal, normalize(LIGHT + vec3(0, 0, 1))), 0.0), 60.0);
    pixel = vec4(paint * diffuse + 0.5 * gloss * raised, 1.0);
}
