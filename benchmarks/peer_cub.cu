// Times CUB and CUDA on the operations of `oclet bench`. Usage: peer_cub LEN
// It uses the first device that CUDA_VISIBLE_DEVICES allows.
#include "peer.hpp"

#include <cub/cub.cuh>
#include <memory>

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

template <class Prepare, class Run> static double timed(Prepare prepare, Run run) {
    return peer::median_ms(prepare, [&] { check(run()); }, [] { check(cudaDeviceSynchronize()); });
}

// Times a CUB call, with its scratch memory allocated beforehand.
template <class Prepare, class Call> static double timed_with_scratch(Prepare prepare, Call call) {
    void *scratch = nullptr;
    size_t size = 0;
    check(call(scratch, size));
    check(cudaMalloc(&scratch, size));
    double ms = timed(prepare, [&] { return call(scratch, size); });
    check(cudaFree(scratch));
    return ms;
}

struct IsOdd {
    __device__ bool operator()(uint32_t key) const { return key & 1; }
};

struct Saxpy {
    float a;
    __device__ float operator()(float x, float y) const { return a * x + y; }
};

__global__ void increment(uint32_t *counter) { ++*counter; }

int main(int argc, char **argv) {
    int len = argc == 2 ? std::atoi(argv[1]) : 0;
    if (len < 1) return std::fputs("usage: peer_cub LEN\n", stderr), 2;
    size_t bytes = len * sizeof(uint32_t);
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));

    std::unique_ptr<uint32_t[]> ordinary(new uint32_t[len]);
    uint32_t *host = ordinary.get(), *pinned;
    check(cudaMallocHost(&pinned, bytes));
    auto copy = [&](void *to, const void *from) {
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault);
    };
    auto upload = [&](auto value) {
        decltype(value(0)) *array;
        peer::generate((decltype(array))pinned, len, value);
        check(cudaMalloc(&array, bytes));
        check(cudaMemcpy(array, pinned, bytes, cudaMemcpyDefault));
        return array;
    };
    auto download = [&](auto *array) {
        check(cudaMemcpy(pinned, array, bytes, cudaMemcpyDefault));
        return (decltype(array))pinned;
    };
    uint32_t *keys = upload(peer::key);
    uint32_t *positions = upload(peer::position), *words, *origins, *spare_words, *spare_origins;
    float *x = upload(peer::x), *y = upload(peer::y), *floats;
    for (uint32_t **array : {&words, &origins, &spare_words, &spare_origins})
        check(cudaMalloc(array, bytes));
    check(cudaMalloc(&floats, bytes));
    auto nothing = [] {};
    peer::Report report(device.name, CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION,
                        len);

    double ms = timed(nothing, [&] { return copy(words, keys); });
    report.add("copy", ms, peer::is_keys(download(words), len));

    ms = timed([&] { check(copy(floats, y)); },
               [&] {
                   auto inputs = cuda::std::make_tuple(x, floats);
                   return cub::DeviceTransform::Transform(inputs, floats, len, Saxpy{2});
               });
    report.add("saxpy", ms, peer::is_saxpy(download(floats), len));

    ms = timed_with_scratch(nothing, [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::Sum(scratch, size, x, floats, len);
    });
    report.add("sum", ms, peer::is_sum(*download(floats), len));

    ms = timed_with_scratch(nothing, [&](void *scratch, size_t &size) {
        return cub::DeviceScan::InclusiveSum(scratch, size, keys, words, len);
    });
    report.add("scan", ms, peer::is_scan(download(words), len));

    ms = timed_with_scratch(nothing, [&](void *scratch, size_t &size) {
        return cub::DeviceSelect::If(scratch, size, keys, words, origins, len, IsOdd{});
    });
    size_t count = *download(origins);
    report.add("select", ms, peer::is_selection(download(words), count, len));

    // Like oclet's, these sorts may overwrite their input.
    cub::DoubleBuffer<uint32_t> sorted(words, spare_words), moved(origins, spare_origins);
    auto unsort = [&] { check(copy(sorted.Current(), keys)); };
    ms = timed_with_scratch(unsort, [&](void *scratch, size_t &size) {
        return cub::DeviceRadixSort::SortKeys(scratch, size, sorted, len);
    });
    report.add("sort", ms, peer::is_sorted(download(sorted.Current()), len));

    auto unsort_pairs = [&] { unsort(), check(copy(moved.Current(), positions)); };
    ms = timed_with_scratch(unsort_pairs, [&](void *scratch, size_t &size) {
        return cub::DeviceRadixSort::SortPairs(scratch, size, sorted, moved, len);
    });
    download(moved.Current());
    peer::generate(host, len, [=](size_t i) { return pinned[i]; });
    report.add("sort_pairs", ms, peer::is_sorted_with(download(sorted.Current()), host, len));

    auto transfers = [&](const char *up, const char *down, uint32_t *memory) {
        ms = timed(nothing, [&] { return copy(memory, keys); });
        report.add(down, ms, peer::is_keys(memory, len));
        ms = timed(nothing, [&] { return copy(words, memory); });
        report.add(up, ms, peer::is_keys(download(words), len));
        check(cudaMemset(words, 0, bytes));
    };
    transfers("upload_pinned", "download_pinned", pinned);
    transfers("upload", "download", host);

    const uint32_t launches = 1000;
    ms = timed([&] { check(cudaMemset(words, 0, sizeof *words)); },
               [&] {
                   for (uint32_t i = 0; i < launches; i++) increment<<<1, 1>>>(words);
                   return cudaGetLastError();
               });
    report.add("launch", ms / launches, *download(words) == launches);
}
