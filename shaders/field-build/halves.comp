#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

// Arithmetic on a buffer of float16.
layout(local_size_x = 32) in;

layout(buffer_reference, std430, buffer_reference_align = 2) buffer Halves { float16_t at[]; };
layout(push_constant) uniform Push { Halves halves; float gain; uint count; } pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < pc.count) pc.halves.at[i] *= float16_t(pc.gain);
}
