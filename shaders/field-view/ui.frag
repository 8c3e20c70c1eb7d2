#version 450
// Colours and textures are premultiplied and sRGB-encoded, and are blended that way, as egui expects.

// Set where the screen has only formats that encode on writing.
layout(constant_id = 0) const bool DECODE_SRGB = false;

layout(binding = 0) uniform sampler2D image;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 colour;

layout(location = 0) out vec4 pixel;

void main() {
    pixel = colour * textureLod(image, uv, 0.0);
    if (DECODE_SRGB) {
        vec3 curve = pow((pixel.rgb + 0.055) / 1.055, vec3(2.4));
        pixel.rgb = mix(curve, pixel.rgb / 12.92, lessThan(pixel.rgb, vec3(0.04045)));
    }
}
