#version 430 core
// OpenGL's habits: loose uniforms, and binding 0 for both a buffer and an image.

layout(local_size_x = 10, local_size_y = 10) in;

uniform vec3 Gravity = vec3(0, -8, 0);
uniform float DeltaT = 0.25;
layout(location = 4) uniform float t;

layout(std430, binding = 0) buffer Vel { vec4 Velocity[]; };
layout(rgba32f, binding = 0) uniform image2D imgOutput;

void main() {
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
    uint index = (gl_GlobalInvocationID.y * size.x) + gl_GlobalInvocationID.x;
    Velocity[index].xyz += DeltaT * Gravity;
    imageStore(imgOutput, ivec2(gl_GlobalInvocationID.xy), vec4(Velocity[index].xy, t, 1.0));
}
