#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

// Copies the parameters into buffers of each layout, member by member.
layout(local_size_x = 1) in;

struct Spring { vec3 rest; };
struct Body { float mass; vec4 tint; Spring spring; mat3 inertia; vec3 corners[2]; uint id; };
struct Knobs { float mass; vec4 tint; };

layout(buffer_reference, std430) buffer Roomy { Body at[]; };
layout(buffer_reference, scalar) buffer Tight { Body at[]; };
struct Targets { Roomy roomy; Tight tight; };

layout(binding = 0, std140) buffer Sparse { float at[]; } sparse;
layout(binding = 1) buffer Totals { uint count; layout(row_major) mat2x3 frame; Knobs knobs; } totals;
layout(set = 1, binding = 0) buffer Listed { uint count; Knobs at[]; } listed;
layout(push_constant) uniform Push { Targets targets; Knobs knobs; mat3 inertia; uint totals[2]; } pc;

#define FILL(body) \
    body.mass = pc.knobs.mass; \
    body.tint = pc.knobs.tint; \
    body.spring.rest = pc.inertia[0]; \
    body.inertia = pc.inertia; \
    body.corners[1] = pc.inertia[2]; \
    body.id = pc.totals[0]

void main() {
    FILL(pc.targets.roomy.at[1]);
    FILL(pc.targets.tight.at[1]);
    sparse.at[1] = pc.knobs.mass;
    totals.count = pc.totals[1];
    totals.frame = mat2x3(pc.inertia);
    totals.knobs = pc.knobs;
    listed.count = 2;
    listed.at[1] = pc.knobs;
}
