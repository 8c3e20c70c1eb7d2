#version 450
#extension GL_EXT_buffer_reference : require

// The shader of the crate's example.
layout(local_size_x = 64) in;

layout(buffer_reference, std430) buffer State { vec4 position[]; };
layout(push_constant) uniform Push { State state; float time; uint count; } pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < pc.count) pc.state.position[i].y = sin(pc.time + pc.state.position[i].x);
}
