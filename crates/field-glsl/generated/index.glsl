// The invocation's place among all of its dispatch: x first, then y, then z, over whole workgroups.
uint fieldIndex();

#pragma field_epilogue
#if defined(GL_COMPUTE_SHADER) && !defined(FIELD_INDEX_GLSL)
#define FIELD_INDEX_GLSL
#pragma field_public(FIELD_INDEX_GLSL)
uint fieldIndex() {
    return gl_GlobalInvocationID.x + gl_NumWorkGroups.x * gl_WorkGroupSize.x
        * (gl_GlobalInvocationID.y + gl_NumWorkGroups.y * gl_WorkGroupSize.y * gl_GlobalInvocationID.z);
}
#pragma field_private
#endif
