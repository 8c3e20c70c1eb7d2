// The numbers of a shader's StackSL programs. They live in a buffer, so that changing one needs no compile.
#ifndef FIELD_SLOT_NUMBERS_GLSL
#define FIELD_SLOT_NUMBERS_GLSL
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(constant_id = 900) const uint fieldSlot_addressLow = 0u;
layout(constant_id = 901) const uint fieldSlot_addressHigh = 0u;

layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer fieldSlot_Numbers {
    vec4 fieldSlot_entries[];
};

#define fieldSlot_number(index) \
    fieldSlot_Numbers(uvec2(fieldSlot_addressLow, fieldSlot_addressHigh)).fieldSlot_entries[index]
#endif
