#version 450
#define FOR_CPU
#include "_scatter.glsl"
