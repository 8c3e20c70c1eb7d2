#include "push.glsl"
vec4 force(vec4 at) { return vec4(PUSH); }
