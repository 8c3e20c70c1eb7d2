#version 450
uniform sampler2D heat;
uniform float exposure = 2.0;
layout(location = 0) out vec4 colour;

void main() { colour = exposure * texture(heat, gl_FragCoord.xy); }
