#include "field_assert.glsl"
