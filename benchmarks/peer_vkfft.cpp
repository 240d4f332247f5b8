// Times VkFFT's OpenCL back end on the complex cases of `oclet bench --suite transforms`.
// Usage: peer_vkfft DEVICE_NAME CASE...
// It needs Debian's libvkfft-dev and ocl-icd-opencl-dev:
//   c++ -O2 -std=c++17 -pthread peer_vkfft.cpp -o peer_vkfft -lOpenCL
#include "peer.hpp"

#include <complex>
#include <regex>
#include <stdexcept>

#define CL_TARGET_OPENCL_VERSION 120
#define VKFFT_BACKEND 3
#include <vkFFT.h>

static void check(int status, const char *call) {
    if (status != 0) throw std::runtime_error(call + (" gave " + std::to_string(status)));
}

struct Device {
    cl_platform_id platform = nullptr;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;

    explicit Device(const std::string &wanted) {
        cl_platform_id platforms[64];
        cl_device_id devices[64];
        cl_uint platform_count, count;
        check(clGetPlatformIDs(64, platforms, &platform_count), "clGetPlatformIDs");
        for (cl_uint p = 0; p < std::min(platform_count, 64u); p++) {
            if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count)) continue;
            for (cl_uint d = 0; d < std::min(count, 64u) && !platform; d++) {
                char name[256] = "";
                clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, nullptr);
                if (std::string(name).find(wanted) == std::string::npos) continue;
                platform = platforms[p], device = devices[d];
            }
        }
        if (!platform) throw std::runtime_error("there is no device named " + wanted);
        cl_int status;
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        check(status, "clCreateContext");
        queue = clCreateCommandQueue(context, device, 0, &status);
        check(status, "clCreateCommandQueue");
    }
};

// Transforms the last `rank` axes of the shape, from one buffer to another.
template <class Real>
static void measure(Device &on, peer::Report &report, const char *name, size_t rank,
                    const std::vector<uint64_t> &shape) {
    VkFFTConfiguration settings = {};
    uint64_t len = 1, points = 1;
    for (uint64_t length : shape) len *= length;
    for (size_t axis = 0; axis < rank; axis++) points *= settings.size[axis] = shape.rbegin()[axis];
    uint64_t bytes = len * sizeof(std::complex<Real>);

    auto value = [](size_t i) {
        return std::complex<Real>(peer::x(2 * i) - 0.5f, peer::x(2 * i + 1) - 0.5f);
    };
    cl_int status;
    cl_mem buffers[2];
    for (cl_mem &buffer : buffers) {
        buffer = clCreateBuffer(on.context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
        check(status, "clCreateBuffer");
    }
    std::vector<std::complex<Real>> host(len);
    peer::generate(host.data(), len, value);
    check(clEnqueueWriteBuffer(on.queue, buffers[0], true, 0, bytes, host.data(), 0, nullptr,
                               nullptr),
          "clEnqueueWriteBuffer");

    settings.FFTdim = rank;
    settings.numberBatches = len / points;
    settings.doublePrecision = sizeof(Real) == 8;
    settings.makeForwardPlanOnly = settings.isInputFormatted = true;
    settings.platform = &on.platform, settings.device = &on.device, settings.context = &on.context;
    settings.inputBuffer = &buffers[0], settings.buffer = &buffers[1];
    settings.inputBufferSize = settings.bufferSize = &bytes;
    VkFFTApplication plan = {};
    check(initializeVkFFT(&plan, settings), "initializeVkFFT");
    VkFFTLaunchParams launch = {};
    launch.commandQueue = &on.queue;
    double ms = peer::median_ms(
        [] {}, [&] { check(VkFFTAppend(&plan, -1, &launch), "VkFFTAppend"); },
        [&] { check(clFinish(on.queue), "clFinish"); });

    // The lowest frequency of the last axis, in the last transform, by its definition.
    std::complex<double> expected = 0;
    for (uint64_t i = len - points; i < len; i++) {
        double angle = -2 * M_PI * (i % shape.back()) / shape.back();
        expected += std::complex<double>(host[i]) * std::polar(1.0, angle);
    }
    std::complex<Real> result;
    check(clEnqueueReadBuffer(on.queue, buffers[1], true, (len - points + 1) * sizeof result,
                              sizeof result, &result, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    double error = std::abs(std::complex<double>(result) - expected);
    report.add(name, ms, error < 1e-4 * std::sqrt(points));
    deleteVkFFT(&plan);
    for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
}

int main(int count, char **words) try {
    if (count < 2) throw std::runtime_error("usage: peer_vkfft DEVICE_NAME CASE...");
    Device device(words[1]);
    int version = VkFFTGetVersion();
    peer::Report report(words[1], version / 10000, version / 100 % 100, version % 100, 0);
    const std::regex complex_case("fft([23]?)_f(32|64)_([0-9x]+)"), number("[0-9]+");
    for (char **name = words + 2; *name; name++) {
        std::cmatch parts;
        if (!std::regex_match(*name, parts, complex_case)) continue;
        std::vector<uint64_t> shape;
        std::cregex_iterator next(parts[3].first, parts[3].second, number), end;
        for (; next != end; ++next) shape.push_back(std::stoull(next->str()));
        size_t rank = parts[1].length() ? std::stoul(parts[1]) : 1;
        if (rank > shape.size()) throw std::runtime_error(std::string(*name) + " has too few axes");
        try {
            auto *run = parts[2] == "32" ? measure<float> : measure<double>;
            run(device, report, *name, rank, shape);
        } catch (const std::runtime_error &error) {
            std::fprintf(stderr, "%s is skipped: %s\n", *name, error.what());
        }
    }
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
