// What the threads of one of the reduce pass's workgroups do together. All of them must make each of these calls.
// On a GPU most of a small reduce pass is the time that one thread takes, so each thread has just one target there.
#ifdef FOR_CPU
layout(local_size_x = 256) in;
#else
layout(local_size_x = 768) in;
#endif
const uint THREADS = gl_WorkGroupSize.x;
#define THREAD gl_LocalInvocationIndex

struct Scan {
    uint before; // the sum of the earlier threads' values
    uint total;
};

// One thread walks each row. A row's length is odd, which keeps those threads out of each other's memory banks.
const uint SCAN_ROW = THREADS / 32u + 1u, SCAN_ROWS = (THREADS + SCAN_ROW - 1u) / SCAN_ROW;
shared uint scanValues[THREADS], scanRowTotals[SCAN_ROWS], scanRowStarts[SCAN_ROWS + 1u];

// Replaces each value of a row by the sum of those before it, and returns the sum of all.
uint scanRow(uint row) {
    uint values[SCAN_ROW], passed = 0u;
    UNROLL for (uint i = 0u; i < SCAN_ROW; i++) values[i] = row * SCAN_ROW + i < THREADS ? scanValues[row * SCAN_ROW + i] : 0u;
    UNROLL for (uint i = 0u; i < SCAN_ROW; i++) {
        if (row * SCAN_ROW + i < THREADS) scanValues[row * SCAN_ROW + i] = passed;
        passed += values[i];
    }
    return passed;
}

Scan scan(uint value) {
    scanValues[THREAD] = value;
    barrier();
    if (THREAD < SCAN_ROWS) scanRowTotals[THREAD] = scanRow(THREAD);
    barrier();
    if (THREAD <= SCAN_ROWS) {
        uint start = 0u;
        UNROLL for (uint row = 0u; row < SCAN_ROWS; row++) start += row < THREAD ? scanRowTotals[row] : 0u;
        scanRowStarts[THREAD] = start;
    }
    barrier();
    // The next scan writes nothing that another thread reads here before its own first barrier.
    return Scan(scanRowStarts[THREAD / SCAN_ROW] + scanValues[THREAD], scanRowStarts[SCAN_ROWS]);
}

shared uint handedOver;

uint fromFirstThread(uint value) {
    // One thread can be far past the last hand-over before another has read it.
    barrier();
    if (THREAD == 0u) handedOver = value;
    barrier();
    return handedOver;
}

shared uint anyHolds;

bool anyThread(bool holds) {
    barrier();
    if (THREAD == 0u) anyHolds = 0u;
    barrier();
    if (holds) atomicOr(anyHolds, 1u);
    barrier();
    return anyHolds != 0u;
}
