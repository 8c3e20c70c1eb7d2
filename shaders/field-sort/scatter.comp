#version 450
#include "_scatter.glsl"
