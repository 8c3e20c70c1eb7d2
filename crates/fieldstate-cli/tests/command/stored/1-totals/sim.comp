#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Cells { float cells[]; };
layout(push_constant) uniform Push { uint step; };
{% property "fieldStats" %}
void main() {
    cells[gl_GlobalInvocationID.x] = float(step);
    fieldStatsRecord(0u, float(step));
}
