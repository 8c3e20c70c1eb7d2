#version 450
// Spreads and fades the scent, and adds what the agents have just left.

layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) uniform sampler2D last;
layout(binding = 1, rg16f) writeonly uniform image2D next;
layout(binding = 2, r32ui) uniform uimage2D visits;

uniform float decay;
uniform float afterglow = 0.93; // the share of an agent's track that is still seen a step later

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(next);
    if (any(greaterThanEqual(texel, size))) return;

    // A linear sample at each corner of the texel blurs it with its eight neighbours.
    float scent = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        scent += 0.25 * textureLod(last, vec2(texel + ivec2(corner % 2, corner / 2)) / vec2(size), 0.0).r;
    }
    float track = texelFetch(last, texel, 0).g;

    // A crowd counts for less than its number, or one vein would draw in all the others.
    float arrivals = float(imageLoad(visits, texel).r);
    imageStore(visits, texel, uvec4(0u));
    imageStore(next, texel, vec4(((1.0 - decay) * scent) + sqrt(arrivals), mix(arrivals, track, afterglow), 0.0, 0.0));
}
