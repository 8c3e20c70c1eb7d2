#version 450
// Moves an image along and fades it: a uniform block, a sampled image and a storage image.

layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) uniform Settings {
    ivec2 shift;
    float kept;
    float added;
    uint step; // unread: it only makes the block differ from one step to the next
} settings;
layout(binding = 1) uniform sampler2D last;
layout(binding = 2, rgba32f) writeonly uniform image2D next;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(next);
    if (any(greaterThanEqual(at, size))) return;

    vec4 moved = textureLod(last, (vec2(at + settings.shift) + 0.5) / vec2(size), 0.0);
    imageStore(next, at, (settings.kept * moved) + settings.added);
}
