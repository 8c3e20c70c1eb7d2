#version 450
layout(location = 0) out vec4 pixel;
{{ stack.auto.colour }}

void main() { pixel = vec4(colour(vec4(0)).rgb, 1); }
