// The spring step in CUDA, with its speeds summarised by CUB and handed to the host at every step.
//
//     nvcc -O3 -std=c++17 -arch=native spring.cu -o spring && ./spring 40000 1048576
//
// Prints the work, the size and the median GPU microseconds a step: the faster of plain launches and a graph.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

constexpr unsigned BLOCK = 256, QUANTILES = 256;
constexpr int STEPS = 20, ROUNDS = 11, WARM_UP_ROUNDS = 3;
constexpr float DT = 1.0f / 60;

void require(bool holds, const char* failure) {
    if (holds) return;
    std::fprintf(stderr, "spring.cu: %s\n", failure);
    std::exit(1);
}

void check(cudaError_t result) { require(result == cudaSuccess, cudaGetErrorString(result)); }

__device__ unsigned hash(unsigned n) {
    n = (n ^ (n >> 16)) * 0x85ebca6bu + 0x9e3779b9u;
    n = (n ^ (n >> 13)) * 0xc2b2ae35u;
    return n ^ (n >> 16);
}

// The same particles as shaders/benches/scatter.comp.
__global__ void scatter(float4* state, float4* anchors, float4* heat, unsigned count) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= count) return;
    float u[15];
    for (unsigned k = 0; k < 15; k++) u[k] = (hash(15 * i + k) >> 8) / 16777216.0f - 0.5f;
    anchors[i] = make_float4(u[0], u[1], u[2], 0);
    state[2 * i] = make_float4(u[0] + (u[3] + u[6]) / 2, u[1] + (u[4] + u[7]) / 2, u[2] + (u[5] + u[8]) / 2, 0);
    float4 v = state[2 * i + 1] = make_float4(u[9] + u[12], u[10] + u[13], u[11] + u[14], 0);
    float speed = norm3df(v.x, v.y, v.z);
    heat[i] = make_float4(speed, speed, speed, speed);
}

__global__ void springStep(float4* __restrict__ state, const float4* __restrict__ previous,
                           const float4* __restrict__ anchors, float4* __restrict__ heat,
                           float* __restrict__ speeds, unsigned count) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= count) return;
    float4 p = previous[2 * i], v = previous[2 * i + 1], anchor = anchors[i], h = heat[i];
    v.x += (anchor.x - p.x) * 4 * DT;
    v.y += (anchor.y - p.y) * 4 * DT;
    v.z += (anchor.z - p.z) * 4 * DT;
    float speed = sqrtf(v.x * v.x + v.y * v.y + v.z * v.z), gain = 0.1f * speed;
    state[2 * i] = make_float4(p.x + v.x * DT, p.y + v.y * DT, p.z + v.z * DT, p.w + 1);
    state[2 * i + 1] = v;
    heat[i] = make_float4(0.9f * h.x + gain, 0.9f * h.y + gain, 0.9f * h.z + gain, 0.9f * h.w + gain);
    if (speeds) speeds[i] = speed;
}

struct Moments {
    unsigned finite, nonZero;
    float least, greatest, sum, squares;
};

__host__ __device__ Moments noMoments() { return {0, 0, INFINITY, -INFINITY, 0, 0}; }

struct OfValue {
    __device__ Moments operator()(float v) const {
        return isfinite(v) ? Moments{1, v != 0 ? 1u : 0u, v, v, v, v * v} : noMoments();
    }
};

struct Merge {
    __host__ __device__ Moments operator()(const Moments& a, const Moments& b) const {
        return {a.finite + b.finite,           a.nonZero + b.nonZero, fminf(a.least, b.least),
                fmaxf(a.greatest, b.greatest), a.sum + b.sum,         a.squares + b.squares};
    }
};

// In pinned host memory, which the device writes directly.
struct Summary {
    Moments moments;
    float quantiles[QUANTILES];
};

__global__ void pickQuantiles(float* quantiles, const float* sorted, unsigned count) {
    quantiles[threadIdx.x] = sorted[(count - 1ull) * threadIdx.x / (QUANTILES - 1)];
}

enum class Work { Step, Moments, Sort };

class Simulation {
public:
    explicit Simulation(unsigned particles) : count(particles), blocks((particles + BLOCK - 1) / BLOCK) {
        check(cudaStreamCreate(&stream));
        check(cudaMallocHost(&summary, sizeof(Summary)));
        for (auto& half : state) half = allocate<float4>(2ull * count);
        anchors = allocate<float4>(count), heat = allocate<float4>(count);
        speeds = allocate<float>(count), sorted = allocate<float>(count);
        // Without scratch memory, CUB only says how much it needs.
        reduce(), sort();
        scratch = allocate<char>(std::max(reduceBytes, sortBytes));
        scatter<<<blocks, BLOCK, 0, stream>>>(state[0], anchors, heat, count);
        check(cudaGetLastError());
    }

    Simulation(const Simulation&) = delete;

    ~Simulation() {
        for (void* memory : allocations) check(cudaFree(memory));
        check(cudaFreeHost(summary));
        check(cudaStreamDestroy(stream));
    }

    float microsAStep(Work work) {
        float launched = median(work, [&] { launchSteps(work); });
        cudaGraph_t graph;
        cudaGraphExec_t replay;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        launchSteps(work);
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
        float replayed = median(work, [&] { check(cudaGraphLaunch(replay, stream)); });
        check(cudaGraphExecDestroy(replay));
        check(cudaGraphDestroy(graph));
        return std::min(launched, replayed);
    }

private:
    template <class T>
    T* allocate(size_t elements) {
        check(cudaMalloc(&allocations.emplace_back(), elements * sizeof(T)));
        return static_cast<T*>(allocations.back());
    }

    void reduce() {
        check(cub::DeviceReduce::TransformReduce(scratch, reduceBytes, speeds, &summary->moments, count, Merge{},
                                                 OfValue{}, noMoments(), stream));
    }

    void sort() { check(cub::DeviceRadixSort::SortKeys(scratch, sortBytes, speeds, sorted, count, 0, 32, stream)); }

    void launchSteps(Work work) {
        for (int step = 0; step < STEPS; step++) {
            float* kept = work == Work::Step ? nullptr : speeds;
            springStep<<<blocks, BLOCK, 0, stream>>>(state[1 - step % 2], state[step % 2], anchors, heat, kept, count);
            if (work != Work::Step) reduce();
            if (work == Work::Sort) {
                sort();
                pickQuantiles<<<1, QUANTILES, 0, stream>>>(summary->quantiles, sorted, count);
            }
        }
        check(cudaGetLastError());
    }

    template <class Launch>
    float median(Work work, Launch launch) {
        cudaEvent_t start, stop;
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&stop));
        *summary = {};
        std::vector<float> millis(WARM_UP_ROUNDS + ROUNDS);
        for (float& round : millis) {
            // The device is busy with the first batch while the host queues the second, which is the one timed.
            launch();
            check(cudaEventRecord(start, stream));
            launch();
            check(cudaEventRecord(stop, stream));
            check(cudaEventSynchronize(stop));
            check(cudaEventElapsedTime(&round, start, stop));
            stepsTaken += 2 * STEPS;
        }
        check(cudaEventDestroy(start));
        check(cudaEventDestroy(stop));
        verify(work);
        std::sort(millis.begin() + WARM_UP_ROUNDS, millis.end());
        return millis[WARM_UP_ROUNDS + ROUNDS / 2] * 1000 / STEPS;
    }

    void verify(Work work) const {
        float4 last;
        check(cudaMemcpy(&last, state[0] + 2ull * (count - 1), sizeof last, cudaMemcpyDeviceToHost));
        require(last.w == stepsTaken, "the last particle missed a step");
        if (work == Work::Step) return;
        require(summary->moments.finite == count, "not every speed was counted");
        if (work == Work::Sort) {
            require(summary->quantiles[QUANTILES - 1] == summary->moments.greatest, "the sort misses the maximum");
        }
    }

    unsigned count, blocks, stepsTaken = 0;
    cudaStream_t stream;
    std::vector<void*> allocations;
    float4 *state[2], *anchors, *heat;
    float *speeds, *sorted;
    Summary* summary;
    void* scratch = nullptr;
    size_t reduceBytes = 0, sortBytes = 0;
};

int main(int argc, char** argv) {
    for (int arg = 1; arg < argc; arg++) {
        long count = std::atol(argv[arg]);
        require(count > 0 && count < 1 << 30, "a size must be from 1 to 2^30");
        Simulation simulation(count);
        std::printf("step\t%ld\t%.3f\n", count, simulation.microsAStep(Work::Step));
        std::printf("CUB moments\t%ld\t%.3f\n", count, simulation.microsAStep(Work::Moments));
        std::printf("CUB moments and sort\t%ld\t%.3f\n", count, simulation.microsAStep(Work::Sort));
        std::fflush(stdout);
    }
}
