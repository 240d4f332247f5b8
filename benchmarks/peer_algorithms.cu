// Times CUB, Thrust and cuRAND on the cases of `oclet bench --suite algorithms`.
//
// Where they have no such algorithm, the peer is what a CUDA programmer would write: a plain
// atomicAdd for scattered sums, and a full sort for ranks. Thrust checks no index, and where
// indices repeat its scatter keeps any of the elements. CUB's partition reverses the second part.
#include "peer_suite.cuh"

#include <curand_kernel.h>
#include <numeric>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

using suite::Array;
using suite::check;
using suite::timed;
using suite::timed_with_scratch;
using Places = std::vector<uint32_t>;

static const auto gpu = thrust::cuda::par_nosync;

template <class T> struct Axpy {
    __host__ __device__ T operator()(T x, T y) const { return T(2) * x + y; }
};
template <class T> struct Triple {
    __host__ __device__ T operator()(T x) const { return T(3) * x; }
};
template <class T> struct SquarePlusOne {
    __host__ __device__ T operator()(T x) const { return x * x + 1; }
};
template <class T> struct ToFloat {
    __host__ __device__ float operator()(T x) const { return x; }
};
template <class T> struct Product {
    const T *x, *y;
    __host__ __device__ T operator()(int at) const { return x[at] * y[at]; }
};
template <class T> struct Greater {
    __host__ __device__ T operator()(T a, T b) const { return a > b ? a : b; }
};
template <class T> struct IsBelow {
    T limit;
    __host__ __device__ bool operator()(T x) const { return x < limit; }
};

// Each thread takes 16 bytes at a time from a stream of its own.
template <class T, bool is_normal> __global__ void generate(T *output, int len) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1, thread, 0, &state);
    for (int at = thread; at < len / int(16 / sizeof(T)); at += gridDim.x * blockDim.x) {
        if constexpr (sizeof(T) == 4)
            ((float4 *)output)[at] = is_normal ? curand_normal4(&state) : curand_uniform4(&state);
        else
            ((double2 *)output)[at] =
                is_normal ? curand_normal2_double(&state) : curand_uniform2_double(&state);
    }
}

template <class T>
__global__ void add_at(const T *terms, const uint32_t *places, T *sums, int len) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < len) atomicAdd(&sums[places[at]], terms[at]);
}

// One case. Each method reports it if the operation is one of its own.
template <class T> struct Job {
    static constexpr bool is_float = std::is_floating_point_v<T>;
    static constexpr double span = is_float ? 1.0 : std::numeric_limits<T>::max() + 1.0;
    using Exact = std::conditional_t<is_float, double, uint64_t>;

    const suite::Case &job;
    const std::string op = job.text("op"), data = job.text("data");
    const int len = job.number("len"), offset = op.find("_offset") != op.npos;
    const std::vector<T> x = suite::values<T>(data, 0, len),
                         y = suite::values<T>("uniform", 1, len);
    Array<T> input{x}, other{y}, output{size_t(len)};

    bool is(const char *start) const { return op.rfind(start, 0) == 0; }

    static bool is_result(T got, Exact exact, double tolerance = 1e-3) {
        if constexpr (is_float) return std::abs(got - exact) <= tolerance * exact;
        return got == T(exact);
    }

    template <class Term> Exact total(int count, Term term) const {
        Exact sum = 0;
        for (int at = 0; at < count; at++) sum += term(at);
        return sum;
    }

    template <class Wanted> bool output_is(int count, Wanted wanted) const {
        auto got = output.download();
        return peer::all(count, [&](size_t at) { return is_result(got[at], wanted(at), 1e-6); });
    }

    static bool is_sorting_of(const std::vector<T> &got, const std::vector<T> &keys) {
        auto hash = [&](size_t at) {
            return peer::mix(std::hash<T>{}(got[at])) - peer::mix(std::hash<T>{}(keys[at]));
        };
        return std::is_sorted(got.begin(), got.end()) && peer::total(keys.size(), hash) == 0;
    }

    bool has_origins(const std::vector<T> &got, const Array<uint32_t> &origins,
                     const std::vector<T> &keys) const {
        Places from = origins.download();
        return peer::all(len, [&](size_t at) { return got[at] == keys.at(from[at]); });
    }

    Places positions() const {
        Places all(len);
        std::iota(all.begin(), all.end(), 0);
        return all;
    }

    void copy(const Array<T> &from, Array<T> &to) const {
        check(cudaMemcpyAsync(to.data, from.data, len * sizeof(T), cudaMemcpyDefault));
    }

    void elementwise() {
        T *in = input.data, *out = output.data;
        if (op == "fill" || op == "zeros") {
            T value = op == "fill" ? 7 : 0;
            double ms = timed([&] { thrust::fill_n(gpu, out, len, value); });
            job.report("Thrust", ms, output_is(len, [&](size_t) { return value; }));
        } else if (op == "duplicate") {
            double ms = timed([&] { copy(input, output); });
            job.report("CUDA", ms, output.download() == x);
        } else if (op == "iota") {
            double ms = timed([&] { thrust::sequence(gpu, out, out + len); });
            job.report("Thrust", ms, output_is(len, [](size_t at) { return at; }));
        } else if (op == "scale") {
            double ms = timed([&] { thrust::transform(gpu, out, out + len, out, Triple<T>{}); },
                              [&] { copy(input, output); });
            job.report("Thrust", ms, output_is(len, [&](size_t at) { return Triple<T>{}(x[at]); }));
        } else if (op == "map") {
            double ms =
                timed([&] { thrust::transform(gpu, in, in + len, out, SquarePlusOne<T>{}); });
            job.report("Thrust", ms, output_is(len, [&](size_t at) { return x[at] * x[at] + 1; }));
        } else if (is("axpy")) {
            double ms =
                timed([&] { thrust::transform(gpu, in + offset, in + len, out, out, Axpy<T>{}); },
                      [&] { copy(other, output); });
            auto wanted = [&](size_t at) { return Axpy<T>{}(x[at + offset], y[at]); };
            job.report("Thrust", ms, output_is(len - offset, wanted));
        } else if (op == "cast") {
            Array<float> floats(len);
            double ms =
                timed([&] { thrust::transform(gpu, in, in + len, floats.data, ToFloat<T>{}); });
            job.report("Thrust", ms, floats.download() == std::vector<float>(x.begin(), x.end()));
        } else if constexpr (is_float) {
            if (!is("random_")) return;
            bool is_normal = op == "random_normal";
            auto kernel = is_normal ? generate<T, true> : generate<T, false>;
            double ms = timed([&] { kernel<<<4096, 256>>>(out, len); });
            auto got = output.download();
            double mean_square = total(len - 3, [&](int at) { return got[at] * got[at]; }) / len;
            job.report("cuRAND", ms, std::abs(mean_square * (is_normal ? 1 : 3) - 1) < 0.1);
        }
    }

    // Like oclet's, a reduction's time includes fetching the result.
    template <class Result, class Call> std::pair<double, Result> fetched(Call call) {
        Array<Result> result(1);
        Result got{};
        double ms = timed_with_scratch([&](void *scratch, size_t &size) {
            check(call(scratch, size, result.data));
            return cudaMemcpy(&got, result.data, sizeof got, cudaMemcpyDefault);
        });
        return {ms, got};
    }

    void reductions() {
        using Reduce = cub::DeviceReduce;
        const T *in = input.data;
        if (op == "sum" || op == "sum_offset" || op == "reduce") {
            auto [ms, got] = fetched<T>([&](void *scratch, size_t &size, T *result) {
                return Reduce::Sum(scratch, size, in + offset, result, len - offset);
            });
            Exact wanted = total(len - offset, [&](int at) { return x[at + offset]; });
            job.report("CUB", ms, is_result(got, wanted));
        } else if (op == "sum_as") {
            auto [ms, got] = fetched<Exact>([&](void *scratch, size_t &size, Exact *result) {
                return Reduce::Sum(scratch, size, in, result, len);
            });
            job.report("CUB", ms, got == total(len, [&](int at) { return x[at]; }));
        } else if (op == "dot" || op == "map_reduce") {
            Product<T> product{in, op == "dot" ? other.data : in};
            auto terms =
                thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product);
            auto [ms, got] = fetched<T>([&](void *scratch, size_t &size, T *result) {
                return Reduce::Sum(scratch, size, terms, result, len);
            });
            Exact wanted = total(len, Product<T>{x.data(), (op == "dot" ? y : x).data()});
            job.report("CUB", ms, is_result(got, wanted));
        } else if (op == "min" || op == "max") {
            auto [ms, got] = fetched<T>([&](void *scratch, size_t &size, T *result) {
                return op == "min" ? Reduce::Min(scratch, size, in, result, len)
                                   : Reduce::Max(scratch, size, in, result, len);
            });
            job.report("CUB", ms, got == x[first_extreme()]);
        } else if (op == "argmin" || op == "argmax") {
            auto [ms, got] = fetched<int64_t>([&](void *scratch, size_t &size, int64_t *result) {
                return op == "argmin" ? Reduce::ArgMin(scratch, size, in, output.data, result, len)
                                      : Reduce::ArgMax(scratch, size, in, output.data, result, len);
            });
            job.report("CUB", ms, got == first_extreme());
        }
    }

    int64_t first_extreme() const {
        bool is_least = op.find("min") != op.npos;
        auto first = x.begin(), end = x.end();
        return (is_least ? std::min_element(first, end) : std::max_element(first, end)) - first;
    }

    void scans() {
        using Scan = cub::DeviceScan;
        T *in = input.data + offset, *out = output.data + offset;
        bool is_inclusive = is("inclusive_sum");
        if (is_inclusive || op == "exclusive_sum") {
            double ms = timed_with_scratch([&](void *scratch, size_t &size) {
                return is_inclusive ? Scan::InclusiveSum(scratch, size, in, out, len - offset)
                                    : Scan::ExclusiveSum(scratch, size, in, out, len - offset);
            });
            auto got = output.download();
            bool is_right = true;
            Exact before = 0;
            for (int at = offset; at < len; before += x[at++])
                is_right &= is_result(got[at], before + (is_inclusive ? x[at] : 0));
            job.report("CUB", ms, is_right);
        } else if (op == "scan_in_place") {
            auto scan = [&](void *scratch, size_t &size) {
                return Scan::InclusiveScan(scratch, size, out, out, Greater<T>{}, len);
            };
            double ms = timed_with_scratch(scan, [&] { copy(input, output); });
            std::vector<T> wanted(len);
            std::partial_sum(x.begin(), x.end(), wanted.begin(), Greater<T>{});
            job.report("CUB", ms, output.download() == wanted);
        }
    }

    void moves() {
        T *out = output.data;
        if (op == "select" || op == "partition") {
            IsBelow<T> is_low{T(span / 2)};
            auto [ms, kept] = fetched<int>([&](void *scratch, size_t &size, int *count) {
                return op == "select" ? cub::DeviceSelect::If(scratch, size, input.data, out, count,
                                                              len, is_low)
                                      : cub::DevicePartition::If(scratch, size, input.data, out,
                                                                 count, len, is_low);
            });
            std::vector<T> wanted, got = output.download();
            std::copy_if(x.begin(), x.end(), std::back_inserter(wanted), is_low);
            got.resize(kept);
            job.report("CUB", ms, got == wanted);
        } else if (is("gather") || (is("scatter") && !is("scatter_add"))) {
            Places places = data == "sorted" ? positions() : suite::below(data, 0, len, len);
            if (op == "scatter_permutation")
                peer::generate(places.data(), len,
                               [&](size_t at) { return at * 2654435761u % len; });
            Array<uint32_t> indices(places);
            uint32_t *first = indices.data;
            if (is("gather")) {
                double ms =
                    timed([&] { thrust::gather(gpu, first, first + len, other.data, out); });
                job.report("Thrust", ms, output_is(len, [&](size_t at) { return y[places[at]]; }));
                return;
            }
            double ms =
                timed([&] { thrust::scatter(gpu, other.data, other.data + len, first, out); });
            auto got = output.download();
            std::vector<bool> has_own(len);
            for (int at = 0; at < len; at++)
                if (got[places[at]] == y[at]) has_own[places[at]] = true;
            job.report("Thrust", ms,
                       peer::all(len, [&](size_t at) { return bool(has_own[places[at]]); }));
        }
    }

    void histograms() {
        using Level = std::conditional_t<is_float, T, int>;
        if (!is("histogram") || op == "histogram_weighted") return;
        int bins = op == "histogram_65536" ? 65536 : 256;
        std::vector<Level> host_edges(bins + 1);
        for (int bin = 0; bin <= bins; bin++) host_edges[bin] = span * bin / bins;
        Array<Level> edges(host_edges);
        Array<uint32_t> counts(bins);
        double ms = timed_with_scratch([&](void *scratch, size_t &size) {
            using Histogram = cub::DeviceHistogram;
            if (op == "histogram_edges")
                return Histogram::HistogramRange(scratch, size, input.data, counts.data, bins + 1,
                                                 edges.data, len);
            return Histogram::HistogramEven(scratch, size, input.data, counts.data, bins + 1,
                                            host_edges[0], host_edges[bins], len);
        });
        Places wanted(bins);
        for (T value : x) wanted[size_t(value / span * bins)]++;
        job.report("CUB", ms, counts.download() == wanted);
    }

    void scattered_sums() {
        if (op != "scatter_add") return;
        Places places = suite::below(data, 0, len, len / 128);
        Array<uint32_t> indices(places);
        Array<T> sums(len / 128);
        double ms = timed([&] {
            check(cudaMemsetAsync(sums.data, 0, sums.len * sizeof(T)));
            add_at<<<(len + 255) / 256, 256>>>(other.data, indices.data, sums.data, len);
        });
        std::vector<Exact> wanted(sums.len);
        for (int at = 0; at < len; at++) wanted[places[at]] += y[at];
        // Added one by one, millions of floats lose most of their digits, so that is no peer.
        if (std::is_same_v<T, float> && *std::max_element(wanted.begin(), wanted.end()) > 1e5)
            return;
        auto got = sums.download();
        job.report("CUDA", ms,
                   peer::all(sums.len, [&](size_t at) { return is_result(got[at], wanted[at]); }));
    }

    void sorts() {
        if (op == "sort" || op == "kth_least" || op == "quantile") {
            double ms = timed_with_scratch([&](void *scratch, size_t &size) {
                return cub::DeviceRadixSort::SortKeys(scratch, size, input.data, output.data, len);
            });
            job.report("CUB", ms, is_sorting_of(output.download(), x));
        }
    }

    void sorts_of_pairs() {
        if (!is("sort_pairs") && op != "argsort" && op != "top_k" && op != "bottom_k") return;
        int bits = op == "sort_pairs_16_bits" ? 16 : 32;
        std::vector<T> keys = x;
        if (bits == 16)
            for (T &key : keys) key /= 65536;
        Array<T> unsorted(keys);
        Array<uint32_t> places(positions()), origins(len);
        double ms = timed_with_scratch([&](void *scratch, size_t &size) {
            return cub::DeviceRadixSort::SortPairs(scratch, size, unsorted.data, output.data,
                                                   places.data, origins.data, len, 0, bits);
        });
        auto got = output.download();
        job.report("CUB", ms, is_sorting_of(got, keys) && has_origins(got, origins, keys));
    }

    void searches() {
        if (op != "lower_bound" && op != "upper_bound") return;
        auto keys = suite::values<T>("sorted", 1, len / 16);
        Array<T> table(keys);
        Array<uint32_t> found(len);
        T *first = table.data, *end = first + table.len, *needles = input.data;
        bool is_lower = op == "lower_bound";
        double ms = timed([&] {
            is_lower ? thrust::lower_bound(gpu, first, end, needles, needles + len, found.data)
                     : thrust::upper_bound(gpu, first, end, needles, needles + len, found.data);
        });
        Places got = found.download();
        job.report("Thrust", ms, peer::all(len, [&](size_t at) {
                       auto comes_before = [&](T key) {
                           return is_lower ? key < x[at] : key <= x[at];
                       };
                       return (got[at] == 0 || comes_before(keys.at(got[at] - 1))) &&
                              (got[at] == keys.size() || !comes_before(keys.at(got[at])));
                   }));
    }

    void merges() {
        if (!is("merge")) return;
        int half = len / 2;
        T *first = other.data, *second = first + half;
        for (int start : {0, half}) {
            timed_with_scratch([&](void *scratch, size_t &size) {
                return cub::DeviceRadixSort::SortKeys(scratch, size, input.data + start,
                                                      first + start, start ? len - half : half);
            });
        }
        Array<uint32_t> places(positions()), origins(len);
        double ms = timed_with_scratch([&](void *scratch, size_t &size) {
            using Merge = cub::DeviceMerge;
            if (op == "merge")
                return Merge::MergeKeys(scratch, size, first, half, second, len - half,
                                        output.data);
            return Merge::MergePairs(scratch, size, first, places.data, half, second,
                                     places.data + half, len - half, output.data, origins.data);
        });
        auto got = output.download();
        bool has_values = op == "merge" || has_origins(got, origins, other.download());
        job.report("CUB", ms, is_sorting_of(got, x) && has_values);
    }

    // Each family is compiled only for the types that have cases, since CUB is slow to compile.
    void run() {
        sorts();
        if constexpr (sizeof(T) >= 4) merges();
        if constexpr (sizeof(T) == 4) sorts_of_pairs();
        if constexpr (sizeof(T) < 4 || std::is_same_v<T, float>) histograms();
        if constexpr (!std::is_same_v<T, uint64_t>) {
            elementwise(), reductions(), scans(), moves();
            if constexpr (sizeof(T) >= 4) searches(), scattered_sums();
        }
    }
};

int main() {
    return suite::run([](const suite::Case &job) {
        suite::with_type(job.text("type"), [&](auto zero) { Job<decltype(zero)>{job}.run(); });
    });
}
