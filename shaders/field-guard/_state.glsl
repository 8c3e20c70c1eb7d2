// The memory of one guarded program. src/layout.rs says the same.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

const uint NO_PLACE = 0xffffffffu;

layout(std430, buffer_reference, buffer_reference_align = 4) buffer FieldGuardWords { uint word[]; };
layout(std430, buffer_reference, buffer_reference_align = 16) buffer FieldGuardQuads { uvec4 quad[]; };

layout(std430, buffer_reference, buffer_reference_align = 16) readonly buffer FieldGuardState {
    uint zero;
    uint testTrips; // a small number that no compiler can know
    uint liveBufferCount;
    uint recordQuads;
    uint invocationsPerBody;
    uint padding;
    FieldGuardWords marks; // on the device, by site
    FieldGuardWords flags; // on the host, by site: the submission that last wrote a record
    FieldGuardQuads records; // on the host, by site
    FieldGuardQuads liveBuffers;
    FieldGuardWords prints;
    FieldGuardWords livingCount; // a zero, unless the pass is over a pool
    FieldGuardWords livingPlaces;
    uint parameters[]; // those of this pass, if they are not among its push constants
};
