// The vertex shader of a draw that has only a fragment shader: one triangle that covers the target.

layout(location = 0) out vec2 uv; // from (0, 0) at the target's top left to (1, 1) at its bottom right

void main() {
    uv = vec2((gl_VertexIndex == 1) ? 2.0 : 0.0, (gl_VertexIndex == 2) ? 2.0 : 0.0);
    gl_Position = vec4((2.0 * uv) - 1.0, 0.0, 1.0);
}
