// One shader in three editions, for the checks that a changed member stops Rust from compiling.
layout(local_size_x = 64) in;

struct Point { vec3 position; float mass; };
layout(binding = 0) buffer Points { Point points[]; };
layout(push_constant) uniform Push { GAIN_TYPE GAIN_NAME; } pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < points.length()) points[i].position *= float(pc.GAIN_NAME);
}
