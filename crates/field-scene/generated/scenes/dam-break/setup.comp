#version 450
// Stacks the drops in rows, each already pressed together by those above it.
#include "water.glsl"

layout(local_size_x = 64) in;

layout(binding = 0) writeonly buffer Drops { Drop drops[]; };

layout(push_constant) uniform Column { uint columns; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= drops.length()) return;
    vec2 position = float(SPACING) * (vec2(i % columns, i / columns) + 0.5);
    float height = float(SPACING) * float(drops.length()) / float(columns);
    float density = 1.0 + (GRAVITY * max(height - position.y, 0.0) / (SOUND_SPEED * SOUND_SPEED));
    drops[i] = Drop(position, vec2(0.0), density, position.y / height, 0.0);
}
