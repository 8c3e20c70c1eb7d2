#version 450
// Vulkan's habits: structs under std140, a uniform block, shared memory and specialization constants.

struct Particle {
    vec4 pos;
    vec2 vel;
};

layout(std140, binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform UBO {
    float deltaT;
    int particleCount;
} ubo;

layout(constant_id = 0) const int TILE = 64;
layout(constant_id = 1) const float PULL = 0.5;
layout(local_size_x = 64) in;

shared vec2 tile[TILE];

void main() {
    uint index = gl_GlobalInvocationID.x;
    bool exists = index < ubo.particleCount;
    tile[gl_LocalInvocationID.x] = exists ? particles[index].pos.xy : vec2(0.0);
    memoryBarrierShared();
    barrier();
    if (!exists) return;

    particles[index].vel += PULL * ubo.deltaT * (tile[0] - particles[index].pos.xy);
    particles[index].pos.xy += ubo.deltaT * particles[index].vel;
}
