#version 450
#define GAIN_TYPE float
#define GAIN_NAME factor
#include "_scale.glsl"
