// The invocation's place among all of its dispatch: x first, then y, then z, over whole workgroups.
uint fieldIndex();

#include "field_index.glsl"
