// CUB's side of `scripts/compare --suite keyed`. The data is that of the command's bench/keyed/.
//
// Where oclet returns the number of runs, CUB's time includes fetching it. CUB checks no offsets,
// and sorts into a second array. A segmented scan is compared with CUB's scan by keys that were made
// beforehand, and a median with the sort alone.
#include "peer_suite.cuh"

#include <numeric>
#include <thrust/functional.h>

using suite::Array;
using suite::Case;
using Words = std::vector<uint32_t>;

// As `Lengths::offsets`.
static Words offsets_of_lengths(const std::string &lengths, size_t len) {
    bool is_mixed = lengths == "mixed", is_exact = lengths.rfind("exactly", 0) == 0;
    size_t mean = is_mixed ? 0 : std::stoull(lengths.substr(lengths.find('-') + 1));
    Words offsets{0};
    for (size_t end = 0; end < len;) {
        uint64_t bits = peer::mix(offsets.size()), random = bits >> 32;
        end += is_exact   ? mean
               : is_mixed ? random % (uint64_t(2) << __builtin_ctzll(bits | 1 << 22))
                          : 1 + random % (2 * mean - 1);
        offsets.push_back(uint32_t(std::min(end, len)));
    }
    return offsets;
}

// The same segments, both as runs of keys and by offsets.
struct Segments {
    Words keys, offsets;

    explicit Segments(const Case &job) {
        size_t len = job.number("len");
        if (job.text("lengths") == "runs") {
            keys = suite::below(job.text("data"), 0, len, len / 16);
            for (size_t at = 0; at <= len; at++)
                if (at == 0 || at == len || keys[at - 1] != keys[at]) offsets.push_back(at);
        } else {
            offsets = offsets_of_lengths(job.text("lengths"), len);
            for (size_t segment = 0; segment < count(); segment++)
                keys.resize(offsets[segment + 1], segment);
        }
    }

    size_t count() const { return offsets.size() - 1; }

    // `result(start, end)` for each segment.
    template <class Result> Words map(Result result) const {
        Words results(count());
        peer::generate(results.data(), count(),
                       [&](size_t segment) { return result(offsets[segment], offsets[segment + 1]); });
        return results;
    }

    Words sums(const Words &values) const {
        return map([&](size_t start, size_t end) {
            return std::accumulate(values.begin() + start, values.begin() + end, uint32_t(0));
        });
    }
};

static void per_run(const Case &job, const Segments &segments, const Words &host) {
    const std::string &op = job.text("op");
    int len = host.size(), runs = 0;
    Array<uint32_t> keys(segments.keys), values(host), distinct(segments.count()),
        totals(segments.count());
    Array<int> found(1);
    double ms = suite::timed_with_scratch([&](void *scratch, size_t &size) {
        cudaError_t status;
        if (op == "unique")
            status = cub::DeviceSelect::Unique(scratch, size, keys.data, distinct.data, found.data, len);
        else if (op == "run_lengths")
            status = cub::DeviceRunLengthEncode::Encode(scratch, size, keys.data, distinct.data,
                                                        totals.data, found.data, len);
        else
            status = cub::DeviceReduce::ReduceByKey(scratch, size, keys.data, distinct.data,
                                                    values.data, totals.data, found.data,
                                                    thrust::plus<uint32_t>(), len);
        if (scratch) suite::check(cudaMemcpy(&runs, found.data, sizeof runs, cudaMemcpyDefault));
        return status;
    });
    bool is_right = size_t(runs) == segments.count() &&
                    distinct.download() ==
                        segments.map([&](size_t start, size_t) { return segments.keys[start]; });
    if (op == "run_lengths")
        is_right &= totals.download() ==
                    segments.map([](size_t start, size_t end) { return uint32_t(end - start); });
    if (op == "reduce_by_key") is_right &= totals.download() == segments.sums(host);
    job.report("CUB", ms, is_right);
}

static void scan(const Case &job, const Segments &segments, const Words &host) {
    Array<uint32_t> keys(segments.keys), values(host), output(host.size());
    double ms = suite::timed_with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, size, keys.data, values.data, output.data,
                                                  int(host.size()));
    });
    Words sums = output.download();
    job.report("CUB", ms, peer::all(host.size(), [&](size_t at) {
        bool continues = at > 0 && segments.keys[at - 1] == segments.keys[at];
        return sums[at] == (continues ? sums[at - 1] : 0) + host[at];
    }));
}

static void reduce(const Case &job, const Segments &segments, const Words &host) {
    Array<uint32_t> offsets(segments.offsets), values(host), totals(segments.count());
    double ms = suite::timed_with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceSegmentedReduce::Sum(scratch, size, values.data, totals.data,
                                               int(segments.count()), offsets.data, offsets.data + 1);
    });
    job.report("CUB", ms, totals.download() == segments.sums(host));
}

// With `has_values` each key takes its first position along.
template <class Key, class Position>
static void sort(const Case &job, const Segments &segments, bool has_values) {
    size_t len = job.number("len");
    std::vector<Key> host = suite::values<Key>(job.text("data"), 1, len);
    std::vector<Position> order(len);
    std::iota(order.begin(), order.end(), 0);
    Array<Key> keys(host), sorted(len);
    Array<Position> positions(order), moved(len);
    Array<uint32_t> offsets(segments.offsets);
    int count = segments.count();
    double ms = suite::timed_with_scratch([&](void *scratch, size_t &size) {
        using Sort = cub::DeviceSegmentedSort;
        if (has_values)
            return Sort::StableSortPairs(scratch, size, keys.data, sorted.data, positions.data,
                                         moved.data, int(len), count, offsets.data, offsets.data + 1);
        return Sort::SortKeys(scratch, size, keys.data, sorted.data, int(len), count, offsets.data,
                              offsets.data + 1);
    });
    segments.map([&](size_t start, size_t end) {
        std::stable_sort(order.begin() + start, order.begin() + end,
                         [&](Position a, Position b) { return host[a] < host[b]; });
        return 0u;
    });
    std::vector<Key> result = sorted.download();
    bool is_right = peer::all(len, [&](size_t at) { return result[at] == host[order[at]]; });
    job.report("CUB", ms, is_right && (!has_values || moved.download() == order));
}

int main() {
    return suite::run([](const Case &job) {
        const std::string &op = job.text("op");
        Segments segments(job);
        auto values = [&] { return suite::values<uint32_t>(job.text("data"), 1, job.number("len")); };
        if (op == "reduce_by_key" || op == "unique" || op == "run_lengths")
            per_run(job, segments, values());
        if (op == "scan_by_key" || op == "segmented_scan") scan(job, segments, values());
        if (op == "segmented_reduce") reduce(job, segments, values());
        if (op == "segmented_sort" || op == "segmented_sort_pairs")
            sort<uint32_t, uint32_t>(job, segments, op == "segmented_sort_pairs");
        if (op == "sort_axis" || op == "argsort_axis" || op == "median_axis")
            sort<float, uint64_t>(job, segments, op == "argsort_axis");
    });
}
