#version 450
// One file under two spellings, which the identity has twice.
#include "blocks.glsl"
#include "sub/../blocks.glsl"

void main() { cells.time = pc.time; }
