#version 450
// The number by which a fault names an invocation of a vertex shader.

uint fieldGuardInvocation() {
    return uint(gl_VertexIndex);
}

void main() {
    fieldGuardInvocation();
}
