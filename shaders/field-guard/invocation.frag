#version 450
// The number by which a fault names an invocation of a fragment shader.

uint fieldGuardInvocation() {
    return (uint(gl_FragCoord.y) << 16) | uint(gl_FragCoord.x);
}

void main() {
    fieldGuardInvocation();
}
