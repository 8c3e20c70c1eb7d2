#version 450
#extension GL_EXT_buffer_reference : require
// Six vertices a star, with the disc seen from above and to one side.

layout(std430, buffer_reference) readonly buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Draw {
    Vec4s stars;
    float aspect;
} pc;

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const mat2 VIEW = mat2(1.25, 0.42, -0.27, 0.8);
const vec3 CORE = vec3(0.8, 0.5, 0.28);
const vec3 ARMS = vec3(0.22, 0.42, 1.0);
const vec3 NEBULAE = vec3(1.0, 0.15, 0.45);

void main() {
    uint i = uint(gl_VertexIndex) / 6u;
    vec4 star = pc.stars.a[i];
    corner = CORNERS[uint(gl_VertexIndex) % 6u];

    float outward = smoothstep(0.0, 0.55, length(star.xy) + 0.3 * (star.w - 0.5));
    colour = mix(CORE, star.w > 0.95 ? NEBULAE : ARMS, outward);

    // A few stars are drawn as wide, faint clouds: the light of those too small to see.
    float size = star.z;
    if (i % 24u == 0u) {
        size = 0.06;
        colour *= 0.06;
    }

    vec2 fit = vec2(min(1.0, 1.0 / pc.aspect), -min(1.0, pc.aspect));
    gl_Position = vec4((VIEW * star.xy + corner * size) * fit, 0.0, 1.0);
}
