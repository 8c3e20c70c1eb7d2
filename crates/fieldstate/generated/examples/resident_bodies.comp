#version 450
// Moves bodies in place. Only the 16-byte push block comes from the CPU at each step.
layout(local_size_x = 64) in;

struct Body {
    vec2 position;
    vec2 velocity;
    float radius;
    float health;
    uint flags;
    uint padding;
};

const uint ALIVE = 1u;

layout(std430, set = 0, binding = 0) restrict buffer Bodies { Body at[]; } bodies;

layout(push_constant) uniform Push {
    uint count;
    float dt;
    uint stepIndex;
    uint padding;
} pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < pc.count && (bodies.at[i].flags & ALIVE) != 0u) {
        bodies.at[i].position += pc.dt * bodies.at[i].velocity;
    }
}
