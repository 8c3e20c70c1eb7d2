// N by N spins, whose edges join. The shader that includes this has declared `isDown`.

int indexOf(ivec2 site) {
    ivec2 wrapped = (site + N) % N;
    return (wrapped.y * N) + wrapped.x;
}

float spinAt(ivec2 site) {
    return 1.0 - (2.0 * float(isDown.a[indexOf(site)]));
}

// Of the four bonds of one spin.
float energyAt(ivec2 site) {
    float around = spinAt(site + ivec2(1, 0)) + spinAt(site - ivec2(1, 0)) + spinAt(site + ivec2(0, 1)) + spinAt(site - ivec2(0, 1));
    return -spinAt(site) * around;
}
