"""Times PyOpenCL on the operations of `oclet bench`, by the method in peer.hpp.

Usage: peer_pyopencl.py LEN PLATFORM_NAME DEVICE_INDEX
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from peers import take_samples
from pyopencl import algorithm, array, elementwise, scan, tools

Words = NDArray[np.uint32]
PART = 1 << 18


def total(length: int, term: Callable[[slice], Any]) -> int:
    """Adds up `term` over the parts of an array, on all cores."""
    parts = (
        slice(start, min(start + PART, length)) for start in range(0, length, PART)
    )
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return sum(map(int, threads.map(term, parts)))


def holds(length: int, test: Callable[[slice], Any]) -> bool:
    return total(length, lambda part: np.count_nonzero(test(part))) == length


def fingerprint(words: Words) -> int:
    """Depends on the values but not on their order."""

    def hashes(part: slice) -> Any:
        mixed = (words[part] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        return (mixed ^ mixed >> np.uint64(29)).sum()

    return total(len(words), hashes) % 2**64


def is_sorted(result: Words, keys: Words) -> bool:
    ascends = holds(len(keys) - 1, lambda part: result[part] <= result[1:][part])
    return ascends and fingerprint(result) == fingerprint(keys)


def is_selection(result: Words, keys: Words) -> bool:
    kept = 0
    for start in range(0, len(keys), PART):
        part = keys[start : start + PART]
        odd = part.compress((part & 1).astype(bool))
        if not np.array_equal(result[kept : kept + len(odd)], odd):
            return False
        kept += len(odd)
    return kept == len(result)


def timed(
    queue: cl.CommandQueue,
    run: Callable[[], Any],
    prepare: Callable[[], Any] = lambda: None,
) -> tuple[float, Any]:
    """The median time in milliseconds, and the last result."""
    result = None

    def sample() -> float:
        nonlocal result
        prepare()
        queue.finish()
        start = time.perf_counter()
        latest = run()
        queue.finish()
        ms = 1e3 * (time.perf_counter() - start)
        result = latest
        return ms

    # A result is alive while the next is made, so the pool is full only after two.
    sample()
    sample()
    ms = statistics.median_high(take_samples(sample, fewest=3))
    return ms, result


def measure(device: cl.Device, length: int) -> Iterator[tuple[str, float, bool]]:
    """Yields each operation's name, its time, and whether its result is right."""
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    random = np.random.default_rng(1)
    host_keys = random.integers(2**32, size=length, dtype=np.uint32)
    host_x = random.random(length, dtype=np.float32)
    host = np.arange(length, dtype=np.uint32)
    positions_fingerprint = fingerprint(host)
    keys, positions, x = (
        array.to_device(queue, values, allocator=pool)
        for values in (host_keys, host, host_x)
    )
    y = 1 - x
    words, floats = array.empty_like(keys), array.empty_like(x)

    def copy(source: Any, target: Any) -> None:
        cl.enqueue_copy(queue, target.data, source.data, byte_count=source.nbytes)

    ms, _ = timed(queue, lambda: copy(keys, words))
    words.get(ary=host)
    yield "copy", ms, holds(length, lambda part: host[part] == host_keys[part])

    saxpy = elementwise.ElementwiseKernel(
        context, "float a, float *x, float *y", "y[i] += a*x[i]"
    )
    ms, _ = timed(queue, lambda: saxpy(2, x, floats), lambda: copy(y, floats))
    result = floats.get(ary=host.view(np.float32))
    yield (
        "saxpy",
        ms,
        holds(length, lambda p: result[p] == 2 * host_x[p] + (1 - host_x[p])),
    )

    ms, answer = timed(queue, lambda: array.sum(x))
    yield (
        "sum",
        ms,
        bool(np.isclose(answer.get(), host_x.sum(dtype=np.float64), rtol=1e-3)),
    )

    prefix_sums = scan.InclusiveScanKernel(context, keys.dtype, "a+b", neutral="0")
    ms, _ = timed(queue, lambda: prefix_sums(keys, words, allocator=pool))
    words.get(ary=host)
    steps = holds(
        length - 1, lambda part: host[1:][part] - host[part] == host_keys[1:][part]
    )
    yield "scan", ms, steps and bool(host[0] == host_keys[0])

    ms, (selected, count, _) = timed(
        queue, lambda: algorithm.copy_if(keys, "ary[i] & 1")
    )
    yield (
        "select",
        ms,
        is_selection(selected.get(ary=host)[: int(count.get())], host_keys),
    )

    sort = algorithm.RadixSort(
        context, "uint *k", key_expr="k[i]", sort_arg_names=["k"]
    )
    ms, (arrays, _) = timed(queue, lambda: sort(keys, key_bits=32, allocator=pool))
    yield "sort", ms, is_sorted(arrays[0].get(ary=host), host_keys)

    sort = algorithm.RadixSort(
        context, "uint *k, uint *v", "k[i]", sort_arg_names=["k", "v"]
    )
    ms, (arrays, _) = timed(
        queue, lambda: sort(keys, positions, key_bits=32, allocator=pool)
    )
    ordered = is_sorted(arrays[0].get(ary=host), host_keys)
    origins = arrays[1].get(ary=host_x.view(np.uint32))
    paired = holds(
        length, lambda part: host_keys.take(origins[part], mode="clip") == host[part]
    )
    yield (
        "sort_pairs",
        ms,
        ordered and paired and fingerprint(origins) == positions_fingerprint,
    )


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    length, name, index = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    platforms = [platform for platform in cl.get_platforms() if name in platform.name]
    if not platforms:
        sys.exit(f"PyOpenCL: there is no platform named {name}")
    device = platforms[0].get_devices()[index]
    results = [
        {"op": op, "len": length, "median_ms": ms, "verified": verified}
        for op, ms, verified in measure(device, length)
    ]
    print(
        json.dumps(
            {"device": device.name, "version": cl.VERSION_TEXT, "results": results}
        )
    )


if __name__ == "__main__":
    main()
