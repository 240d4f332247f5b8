// What the CUDA peers of `oclet bench --suite` share. `scripts/compare --suite NAME` builds
// peer_NAME.cu and runs it on the first device that CUDA_VISIBLE_DEVICES allows.
//
// A peer reads a line for each case: its name and then its parameters as KEY=VALUE, with tabs
// between them. It prints one JSON document, as described in peers.py. Its `main` is
//
//     return suite::run([](const suite::Case &job) { ...; job.report("CUB", ms, is_right); });
//
// and a case that it does not report has no peer.
#pragma once

#include "peer.hpp"

#include <cub/cub.cuh>
#include <iostream>
#include <map>
#include <sstream>
#include <type_traits>

namespace suite {

inline void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

struct Case {
    std::string name;
    std::map<std::string, std::string> parameters;

    const std::string &text(const std::string &key) const { return parameters.at(key); }
    size_t number(const std::string &key) const { return std::stoull(text(key)); }

    void report(const char *library, double ms, bool verified) const {
        static const char *separator = "";
        std::printf(
            "%s\n{\"library\": \"%s\", \"op\": \"%s\", \"median_ms\": %.6f, \"verified\": %s}",
            separator, library, name.c_str(), ms, verified ? "true" : "false");
        separator = ",";
    }
};

template <class Measure> int run(Measure measure) {
    std::printf("{\"versions\": {\"CUB\": \"%d.%d.%d\"}, \"results\": [", CUB_MAJOR_VERSION,
                CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream fields(line);
        Case job;
        std::getline(fields, job.name, '\t');
        for (std::string key; std::getline(fields, key, '=');)
            std::getline(fields, job.parameters[key], '\t');
        measure(job);
    }
    std::puts("\n]}");
    return 0;
}

// Calls `visit` with a zero of the type that Rust calls `name`.
template <class Visit> void with_type(const std::string &name, Visit visit) {
    if (name == "u8") visit(uint8_t{});
    if (name == "u16") visit(uint16_t{});
    if (name == "u32") visit(uint32_t{});
    if (name == "u64") visit(uint64_t{});
    if (name == "f32") visit(float{});
    if (name == "f64") visit(double{});
}

// The kinds of data, as in the command's bench/distributions.rs.
template <class T, class From>
std::vector<T> generate(const std::string &data, uint64_t seed, size_t len, From from) {
    enum { uniform, equal, sorted, few, heavy_tailed };
    const std::vector<std::string> names{"uniform", "equal", "sorted", "few", "heavy-tailed"};
    auto kind = std::find(names.begin(), names.end(), data) - names.begin();
    if (kind > heavy_tailed) std::fprintf(stderr, "unknown data: %s\n", data.c_str()), std::exit(1);
    std::vector<T> host(len);
    peer::generate(host.data(), len, [=](size_t position) {
        uint64_t bits = peer::mix((seed << 40) + position);
        return from(kind == uniform  ? bits
                    : kind == equal  ? uint64_t(1) << 63
                    : kind == sorted ? UINT64_MAX / len * position
                    : kind == few    ? peer::mix(bits % 16)
                                     : bits >> bits % 16);
    });
    return host;
}

template <class T> std::vector<T> values(const std::string &data, uint64_t seed, size_t len) {
    return generate<T>(data, seed, len, [](uint64_t fraction) {
        constexpr int bits = std::numeric_limits<T>::digits;
        T whole = T(fraction >> (64 - bits));
        if constexpr (std::is_floating_point_v<T>) whole /= T(uint64_t(1) << bits);
        return whole;
    });
}

inline std::vector<uint32_t> below(const std::string &data, uint64_t seed, size_t len,
                                   size_t bound) {
    return generate<uint32_t>(data, seed, len, [=](uint64_t fraction) {
        return uint32_t((fraction >> 32) * bound >> 32);
    });
}

// An array in device memory.
template <class T> struct Array {
    T *data = nullptr;
    size_t len;

    explicit Array(size_t len) : len(len) { check(cudaMalloc(&data, len * sizeof(T))); }
    explicit Array(const std::vector<T> &host) : Array(host.size()) {
        check(cudaMemcpy(data, host.data(), len * sizeof(T), cudaMemcpyDefault));
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }

    std::vector<T> download() const {
        std::vector<T> host(len);
        check(cudaMemcpy(host.data(), data, len * sizeof(T), cudaMemcpyDefault));
        return host;
    }
};

// The median time of `run()` in milliseconds. `restore()` comes first each time, untimed.
template <class Run, class Restore = void (*)()> double timed(Run run, Restore restore = [] {}) {
    auto finish = [] { check(cudaDeviceSynchronize()), check(cudaGetLastError()); };
    return peer::median_ms(restore, run, finish, 9);
}

// Times a CUB call, `call(scratch, size)`, with its scratch memory allocated beforehand.
template <class Call, class Restore = void (*)()>
double timed_with_scratch(Call call, Restore restore = [] {}) {
    size_t size = 0;
    check(call(nullptr, size));
    Array<char> scratch(size + 1);
    return timed([&] { check(call(scratch.data, size)); }, restore);
}

} // namespace suite
