#version 450
#include "_gather.glsl"
