#version 450
#include "_count.glsl"
