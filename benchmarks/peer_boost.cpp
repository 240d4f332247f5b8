// Times Boost.Compute on the operations of `oclet bench`.
// Usage: peer_boost LEN PLATFORM_NAME DEVICE_INDEX
#include "peer.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/version.hpp>

namespace compute = boost::compute;

static compute::device find_device(const std::string &platform_name, size_t index) {
    for (const compute::platform &platform : compute::system::platforms())
        if (platform.name().find(platform_name) != std::string::npos)
            return platform.devices().at(index);
    throw std::runtime_error("there is no platform named " + platform_name);
}

static void measure(const compute::device &device, size_t len) {
    using compute::lambda::_1, compute::lambda::_2;
    compute::context context(device);
    compute::command_queue queue(context, device);
    size_t bytes = len * sizeof(uint32_t);

    std::vector<uint32_t> host_words(len), host_origins(len);
    std::vector<float> host_floats(len);
    compute::vector<uint32_t> keys(len, context), positions(len, context);
    compute::vector<uint32_t> words(len, context), origins(len, context);
    compute::vector<float> x(len, context), y(len, context), floats(len, context);
    auto upload = [&](auto &array, auto &host, auto value) {
        peer::generate(host.data(), len, value);
        queue.enqueue_write_buffer(array.get_buffer(), 0, bytes, host.data());
    };
    auto download = [&](auto &array, auto &host) {
        queue.enqueue_read_buffer(array.get_buffer(), 0, bytes, host.data());
        return host.data();
    };
    auto copy = [&](auto &from, auto &to) {
        compute::copy(from.begin(), from.end(), to.begin(), queue);
    };
    auto timed = [&](auto prepare, auto run) {
        return peer::median_ms(prepare, run, [&] { queue.finish(); });
    };
    auto nothing = [] {};
    upload(keys, host_words, peer::key);
    upload(positions, host_words, peer::position);
    upload(x, host_floats, peer::x);
    upload(y, host_floats, peer::y);
    peer::Report report(device.name(), BOOST_VERSION / 100000, BOOST_VERSION / 100 % 1000,
                        BOOST_VERSION % 100, len);

    double ms = timed(nothing, [&] { copy(keys, words); });
    report.add("copy", ms, peer::is_keys(download(words, host_words), len));

    ms = timed([&] { copy(y, floats); },
               [&] {
                   compute::transform(x.begin(), x.end(), floats.begin(), floats.begin(),
                                      2.0f * _1 + _2, queue);
               });
    report.add("saxpy", ms, peer::is_saxpy(download(floats, host_floats), len));

    ms = timed(nothing, [&] { compute::reduce(x.begin(), x.end(), floats.begin(), queue); });
    report.add("sum", ms, peer::is_sum(floats.begin().read(queue), len));

    ms = timed(nothing,
               [&] { compute::inclusive_scan(keys.begin(), keys.end(), words.begin(), queue); });
    report.add("scan", ms, peer::is_scan(download(words, host_words), len));

    // Boost.Compute always reads the count back.
    size_t count = 0;
    ms = timed(nothing, [&] {
        auto end = compute::copy_if(keys.begin(), keys.end(), words.begin(), _1 % 2 == 1, queue);
        count = end - words.begin();
    });
    report.add("select", ms, peer::is_selection(download(words, host_words), count, len));

    ms = timed([&] { copy(keys, words); },
               [&] { compute::sort(words.begin(), words.end(), queue); });
    report.add("sort", ms, peer::is_sorted(download(words, host_words), len));

    ms = timed([&] { copy(keys, words), copy(positions, origins); },
               [&] { compute::sort_by_key(words.begin(), words.end(), origins.begin(), queue); });
    report.add("sort_pairs", ms,
               peer::is_sorted_with(download(words, host_words), download(origins, host_origins),
                                    len));
}

int main(int argc, char **argv) try {
    if (argc != 4 || std::atoll(argv[1]) < 1)
        return std::fputs("usage: peer_boost LEN PLATFORM_NAME DEVICE_INDEX\n", stderr), 2;
    measure(find_device(argv[2], std::stoul(argv[3])), std::atoll(argv[1]));
} catch (const std::exception &error) {
    std::fprintf(stderr, "Boost.Compute: %s\n", error.what());
    return 1;
}
