#version 450
{% property "near" %}
layout(local_size_x = 3) in;
layout(binding = 0) buffer Points { vec2 points[]; };
layout(binding = 1) buffer Cells { float cells[]; };

void main() {
    uint rank = gl_GlobalInvocationID.x;
    cells[rank] = 0.0;
    FieldNeighbour n = nearFrom(nearPosition(rank));
    while (nearNext(n)) cells[rank] += 10.0 + float(n.index);
    // From now on, only the grid knows where the points were.
    points[rank] = vec2(0.0);
}
