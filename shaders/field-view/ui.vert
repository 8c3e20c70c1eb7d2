#version 450
// egui's triangles, in points from the top left.

layout(push_constant) uniform Paint {
    vec2 screenPoints;
} pc;

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uvIn;
layout(location = 2) in vec4 colourIn;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 colour;

void main() {
    uv = uvIn;
    colour = colourIn;
    gl_Position = vec4(2.0 * position / pc.screenPoints - 1.0, 0.0, 1.0);
}
