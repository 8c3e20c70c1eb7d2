// CUB's sorts, scan and sum of random 32-bit numbers.
//
//     nvcc -O3 -std=c++17 -arch=native primitives.cu -o primitives && ./primitives 1048576 16777216
//
// Prints the work, the size and the median GPU microseconds a run: the faster of plain launches and a graph.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

constexpr int RUNS = 20, ROUNDS = 11, WARM_UP_ROUNDS = 5;

using Numbers = std::vector<unsigned>;
// With no scratch memory, a CUB call only says how much it needs.
using Call = std::function<cudaError_t(void* scratch, size_t& bytes)>;

void require(bool holds, const char* failure) {
    if (holds) return;
    std::fprintf(stderr, "primitives.cu: %s\n", failure);
    std::exit(1);
}

void check(cudaError_t result) { require(result == cudaSuccess, cudaGetErrorString(result)); }

struct OnDevice {
    unsigned* at;
    size_t count;

    explicit OnDevice(const Numbers& numbers) : count(numbers.size()) {
        check(cudaMalloc(&at, count * sizeof *at));
        check(cudaMemcpy(at, numbers.data(), count * sizeof *at, cudaMemcpyHostToDevice));
    }
    ~OnDevice() { cudaFree(at); }

    Numbers read() const {
        Numbers numbers(count);
        check(cudaMemcpy(numbers.data(), at, count * sizeof *at, cudaMemcpyDeviceToHost));
        return numbers;
    }
};

float medianMicros(cudaStream_t stream, const std::function<void()>& launchAll) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> rounds;
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        check(cudaEventRecord(start, stream));
        launchAll();
        check(cudaEventRecord(end, stream));
        check(cudaEventSynchronize(end));
        float millis;
        check(cudaEventElapsedTime(&millis, start, end));
        if (round >= 0) rounds.push_back(1000 * millis / RUNS);
    }
    std::sort(rounds.begin(), rounds.end());
    return rounds[ROUNDS / 2];
}

float timeOf(cudaStream_t stream, const Call& call) {
    void* scratch = nullptr;
    size_t bytes = 0;
    check(call(nullptr, bytes));
    check(cudaMalloc(&scratch, bytes));
    auto launchAll = [&] {
        for (int run = 0; run < RUNS; run++) check(call(scratch, bytes));
    };
    float plain = medianMicros(stream, launchAll);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launchAll();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
    float inGraph = medianMicros(stream, [&] { check(cudaGraphLaunch(executable, stream)); });
    check(cudaFree(scratch));
    return std::min(plain, inGraph);
}

void measure(cudaStream_t stream, int count) {
    Numbers numbers(count), indices(count);
    std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
    std::iota(indices.begin(), indices.end(), 0u);
    OnDevice keys(numbers), values(indices), results(numbers), movedValues(indices);
    auto report = [&](const char* work, const Call& call, const std::function<bool(const Numbers&)>& isRight) {
        float micros = timeOf(stream, call);
        require(isRight(results.read()), work);
        std::printf("%s\t%d\t%.2f\n", work, count, micros);
    };
    auto isSorted = [](const Numbers& found) { return std::is_sorted(found.begin(), found.end()); };
    unsigned sum = std::accumulate(numbers.begin(), numbers.end(), 0u);

    report("sort of pairs", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.at, results.at, values.at, movedValues.at, count, 0, 32, stream);
    }, isSorted);
    report("sort of keys", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.at, results.at, count, 0, 32, stream);
    }, isSorted);
    report("scan", [&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, keys.at, results.at, count, stream);
    }, [&](const Numbers& found) { return found.back() + numbers.back() == sum; });
    report("sum", [&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, keys.at, results.at, count, stream);
    }, [&](const Numbers& found) { return found.front() == sum; });
}

int main(int argumentCount, char** arguments) {
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    for (int k = 1; k < argumentCount; k++) measure(stream, std::atoi(arguments[k]));
}
