"""Times the cases of `oclet bench --suite transforms` in cuFFT, through CuPy, and in VkFFT.

VkFFT takes part if `peer_vkfft`, built from peer_vkfft.cpp, is on the PATH.
"""

import importlib
import json
import math
import shutil
import subprocess
import sys
from typing import Any

from peers import Report, optional


def measure_cufft(report: Report, cupy: Any, case: Any) -> None:
    """Runs a plan from one array into another, so that no copy or scaling of CuPy's is timed."""
    kind, shape, axes = (case["parameters"][key] for key in ("kind", "shape", "axes"))
    real = cupy.float64 if case["parameters"]["type"] == "f64" else cupy.float32
    complex_type = cupy.result_type(real, cupy.complex64)
    halved = [*shape[:-1], shape[-1] // 2 + 1]

    def noise(shape: list[int]) -> Any:
        parts = cupy.random.standard_normal([*shape, 2], dtype=real)
        return parts.view(complex_type).reshape(shape)

    if kind == "rfft":
        types, source = "R2C", noise(shape).real.copy()
        sink = cupy.zeros(halved, complex_type)
    elif kind == "irfft":
        types, source, sink = "C2R", noise(halved), cupy.zeros(shape, real)
    else:
        types, source, sink = "C2C", noise(shape), cupy.zeros(shape, complex_type)
    lengths = tuple(shape[axis] for axis in axes)
    fft = importlib.import_module("cupyx.scipy.fft")
    plan = fft.get_fft_plan(source, lengths, tuple(axes), types)
    direction = 1 if kind == "irfft" else -1
    gain = noise([1, *shape[1:]]) if kind == "filtered_fft" else None

    def job() -> None:
        plan.fft(source if gain is None else source * gain, sink, direction)

    def power(values: Any) -> float:
        return float((abs(values) ** 2).mean(dtype=cupy.float64))

    def is_right(_: Any) -> bool:
        """A transform multiplies the power of white noise by its number of points."""
        if kind == "irfft":
            # cuFFT may have overwritten this input.
            source[...] = noise(halved)
        expected = power(source if gain is None else source * gain) * math.prod(lengths)
        job()
        return math.isclose(power(sink), expected, rel_tol=0.1)

    report.measure("cuFFT", case, job, cupy.cuda.Device().synchronize, is_right)


def measure_vkfft(report: Report, program: str) -> None:
    names = [case["op"] for case in report.cases]
    command = [program, report.device, *names]
    answer = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    )
    report.versions["VkFFT"] = answer["version"]
    report.results += [result | {"library": "VkFFT"} for result in answer["results"]]


def main() -> None:
    report = Report()
    cupy = None if report.is_cpu else optional("cupy")
    if cupy and cupy.cuda.is_available():
        version = importlib.import_module("cupy.cuda.cufft").getVersion()
        report.versions["cuFFT"] = (
            f"{version // 1000}.{version // 100 % 10}.{version % 100}"
        )
        for case in report.cases:
            measure_cufft(report, cupy, case)
            cupy.get_default_memory_pool().free_all_blocks()
    if program := shutil.which("peer_vkfft"):
        measure_vkfft(report, program)
    else:
        print("VkFFT is skipped: peer_vkfft is not on the PATH", file=sys.stderr)
    report.print()


if __name__ == "__main__":
    main()
