#version 450
// Helpers that show a dispatch in several rows as the one long row that it stands for. src/passes/unfold.rs splices
// them into a shader, in place of its reads of the built-in variables.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

uvec3 fieldUnfoldedNumWorkGroups() {
    return uvec3(gl_NumWorkGroups.x * gl_NumWorkGroups.y, 1u, gl_NumWorkGroups.z);
}

uvec3 fieldUnfoldedWorkGroupID() {
    return uvec3(gl_WorkGroupID.x + (gl_NumWorkGroups.x * gl_WorkGroupID.y), 0u, gl_WorkGroupID.z);
}

// A workgroup that has rows of its own is laid out along x too.
uvec3 fieldUnfoldedGlobalInvocationID() {
    uint groupThreads = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
    return uvec3((fieldUnfoldedWorkGroupID().x * groupThreads) + gl_LocalInvocationIndex, 0u, gl_WorkGroupID.z);
}

// glslang leaves out what is never called.
void main() {
    fieldUnfoldedNumWorkGroups();
    fieldUnfoldedGlobalInvocationID();
}
