// Only compute shaders are sure to have subgroups. Elsewhere each lane acts alone.

uvec3 fieldInspectCountLanes(const bool holds) {
    return uvec3(holds, 0u, 1u);
}

uint fieldInspectFromFirstLane(const uint value) {
    return value;
}

uint fieldInspectTakePlace(const uint at, const uint level) {
    return atomicAdd(MEMORY[at], 1u);
}
