#version 450
#extension GL_EXT_buffer_reference : require
// Moves each living drop. One bounces when it first meets the water, and dies the second time.
{% property "drops" %}
{% property "fieldRandom" %}
{% property "fieldProbe" %}

layout(local_size_x = 64) in;

layout(std430, buffer_reference) buffer Vec4s { vec4 a[]; };

layout(push_constant) uniform Fall {
    Vec4s state;
    float time;
    float dt;
} pc;

{{ stack.auto.wind }}

const vec3 GRAVITY = vec3(0.0, -2.0, 0.0);
const float OLDEST = 10.0; // seconds, for drops that the wind keeps aloft

void main() {
    if (gl_GlobalInvocationID.x >= dropsCount()) return;
    uint place = dropsPlace(gl_GlobalInvocationID.x);
    vec4 position = pc.state.a[2u * place];
    vec4 velocity = pc.state.a[2u * place + 1u];

    velocity.xyz += pc.dt * (GRAVITY + wind(vec4(position.xyz, pc.time)).xyz);
    position += pc.dt * vec4(velocity.xyz, 1.0);

    bool landed = position.y < 0.0;
    if ((landed && velocity.w > 0.0) || position.w > OLDEST) {
        dropsKill(dropsId(place));
        return;
    }
    if (landed) {
        uvec2 id = dropsId(place);
        vec3 scatter = fieldRandomNormal(3u, id.x, id.y).xyz;
        position.y = 0.0;
        velocity = vec4(0.3 * velocity.xyz + 0.09 * scatter, 1.0);
        velocity.y = abs(0.16 * scatter.y) + 0.1;
    }

    pc.state.a[2u * place] = position;
    pc.state.a[2u * place + 1u] = velocity;
    fieldProbe(position.y);
}
