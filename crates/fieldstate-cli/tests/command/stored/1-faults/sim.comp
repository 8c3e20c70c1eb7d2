#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Cells { float a[]; } cells;
void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i == 0) cells.a[0] = 1.0 / cells.a[1];
    if (i == 1) cells.a[1] = 0.0;
    if (i == 1) cells.a[-i] = 0.0;
}
