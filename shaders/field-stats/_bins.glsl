// A workgroup's histogram.

const uint BINS = 4352u, BINS_A_THREAD = (BINS + THREADS - 1u) / THREADS;
shared uint bins[BINS];

void clearBins() {
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        if (i * THREADS + THREAD < BINS) bins[i * THREADS + THREAD] = 0u;
    }
}

// No key lies outside the bins unless memory was damaged, but a write past them could end the device.
void countInBin(uint bin) { atomicAdd(bins[min(bin, BINS - 1u)], 1u); }

// Turns each bin's count into the count up to its end.
void accumulateBins() {
    uint first = THREAD * BINS_A_THREAD, counts[BINS_A_THREAD], own = 0u;
    barrier();
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        own += first + i < BINS ? bins[first + i] : 0u;
        counts[i] = own;
    }
    uint before = scan(own).before;
    UNROLL for (uint i = 0u; i < BINS_A_THREAD; i++) {
        if (first + i < BINS) bins[first + i] = before + counts[i];
    }
    barrier();
}

uint countBeforeBin(uint bin) { return bin == 0u ? 0u : bins[bin - 1u]; }

// How many of the first `length` bins hold no more than `limit`. They must be in order.
uint binsUpTo(uint limit, uint length) {
    const uint firstStride = 4096u; // the largest power of two within BINS
    uint passed = 0u;
    UNROLL for (uint stride = firstStride; stride != 0u; stride /= 2u) {
        if (passed + stride <= length && bins[passed + stride - 1u] <= limit) passed += stride;
    }
    return passed;
}
