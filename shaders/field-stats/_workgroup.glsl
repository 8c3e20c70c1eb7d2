// What the threads of one of the reduce pass's workgroups do together. All of them must make each of these calls.
layout(local_size_x = 256) in;
const uint THREADS = gl_WorkGroupSize.x;
#define THREAD gl_LocalInvocationIndex

struct Scan {
    uint before; // the sum of the earlier threads' values
    uint total;
};

const uint SCAN_ROW = 16u, SCAN_ROWS = THREADS / SCAN_ROW;
shared uint scanValues[THREADS], scanRowTotals[SCAN_ROWS];

Scan scan(uint value) {
    uint row = THREAD / SCAN_ROW, column = THREAD % SCAN_ROW;
    Scan result = Scan(0u, 0u);
    scanValues[THREAD] = value;
    barrier();
    UNROLL for (uint i = 0u; i < SCAN_ROW; i++) result.before += i < column ? scanValues[row * SCAN_ROW + i] : 0u;
    if (column == SCAN_ROW - 1u) scanRowTotals[row] = result.before + value;
    barrier();
    // The next scan cannot write these before its own first barrier.
    UNROLL for (uint i = 0u; i < SCAN_ROWS; i++) {
        result.before += i < row ? scanRowTotals[i] : 0u;
        result.total += scanRowTotals[i];
    }
    return result;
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
