// A scan over the threads of a workgroup, in an order that is the same on every device.
// Before including it, define the type TERM and the macro ADD(earlier, later).

const uint SCAN_RADIX = 4u;

// Rounds use the two sides in turn, which saves each a barrier.
shared TERM runningSums[2][THREADS];

// The sum of the earlier threads' terms, and of all. Every thread must call it.
TERM scanWorkgroup(TERM own, out TERM total) {
    uint thread = gl_LocalInvocationIndex;
    uint side = 0u;
    TERM sum = own;
    UNROLL for (uint reach = 1u; reach < THREADS; reach *= SCAN_RADIX) {
        runningSums[side][thread] = sum;
        barrier();
        UNROLL for (uint hops = 1u; hops < SCAN_RADIX; hops++) {
            if (thread >= hops * reach) sum = ADD(runningSums[side][thread - (hops * reach)], sum);
        }
        side ^= 1u;
    }
    runningSums[side][thread] = sum;
    barrier();
    total = runningSums[side][THREADS - 1u];
    TERM before = thread == 0u ? TERM(0u) : runningSums[side][max(thread, 1u) - 1u];
    barrier();
    return before;
}
