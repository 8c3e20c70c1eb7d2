#version 450
// The density sum: each point gathers from the points of the 27 cells around its own. A cell is as wide as the radius,
// which is 1, and the points are sorted by cell.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 256) in;

layout(std430, buffer_reference) readonly buffer Points { vec4 a[]; };
layout(std430, buffer_reference) readonly buffer Starts { uint a[]; };
layout(std430, buffer_reference) writeonly buffer Densities { float a[]; };

layout(push_constant) uniform Step {
    Points points;
    Starts starts; // each cell's first point, and then the count
    Densities densities;
    uint count;
    int side; // cells along each axis
} pc;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= pc.count) return;
    vec3 own = pc.points.a[i].xyz;
    ivec3 low = max(ivec3(own) - 1, 0), high = min(ivec3(own) + 1, pc.side - 1);
    float density = 0.0;
    for (int z = low.z; z <= high.z; z++) {
        for (int y = low.y; y <= high.y; y++) {
            int row = ((z * pc.side) + y) * pc.side;
            uint end = pc.starts.a[row + high.x + 1];
            for (uint other = pc.starts.a[row + low.x]; other < end; other++) {
                vec3 apart = pc.points.a[other].xyz - own;
                float weight = max(1.0 - dot(apart, apart), 0.0);
                density += weight * weight * weight;
            }
        }
    }
    pc.densities.a[i] = density;
}
