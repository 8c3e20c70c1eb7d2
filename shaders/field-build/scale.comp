#version 450
#define GAIN_TYPE float
#define GAIN_NAME gain
#include "_scale.glsl"
