#version 450
#define GAIN_TYPE uint
#define GAIN_NAME gain
#include "_scale.glsl"
