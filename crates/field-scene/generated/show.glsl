// Shows an image as it is. The scene defines SAMPLER as its type, and IS_GREY as whether it has one channel.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform SAMPLER image;

void main() {
    vec4 texel = vec4(texture(image, uv));
    colour = vec4((IS_GREY == 1) ? texel.rrr : texel.rgb, 1.0);
}
