#version 450
#extension GL_EXT_buffer_reference : require
// Six vertices for each living drop, seen from a little above the water.
{% property "drops" %}

layout(std430, buffer_reference) readonly buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Draw {
    Vec4s state;
    float aspect; // width / height
} pc;

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const vec3 RISING = vec3(0.25, 0.65, 1.0);
const vec3 FALLING = vec3(0.04, 0.22, 0.9);
const vec3 SPLASH = vec3(1.0, 0.45, 0.12);

void main() {
    uint place = dropsPlace(uint(gl_VertexIndex) / 6u);
    vec3 position = pc.state.a[2u * place].xyz;
    vec4 velocity = pc.state.a[2u * place + 1u];
    corner = CORNERS[uint(gl_VertexIndex) % 6u];
    colour = velocity.w > 0.0 ? SPLASH : mix(FALLING, RISING, smoothstep(-1.5, 1.0, velocity.y));

    vec2 point = vec2(position.x, 0.92 * position.y - 0.3 * position.z - 0.62) + corner * 0.004;
    vec2 fit = vec2(min(1.0, 1.0 / pc.aspect), -min(1.0, pc.aspect));
    gl_Position = vec4(point * fit, 0.0, 1.0);
}
