#version 450
#include "_settle.glsl"
