#[compute]
#version 450
// Godot's habits: a line before the version, and a set for each image.

layout(local_size_x = 8, local_size_y = 8, local_size_z = 1) in;

layout(r32f, set = 0, binding = 0) uniform restrict readonly image2D before;
layout(r32f, set = 1, binding = 0) uniform restrict writeonly image2D after;

layout(push_constant, std430) uniform Params {
    vec2 texture_size;
    float damp;
} params;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    ivec2 last = ivec2(params.texture_size) - 1;
    if (at.x > last.x || at.y > last.y) return;
    imageStore(after, at, params.damp * imageLoad(before, min(at + ivec2(1, 0), last)));
}
