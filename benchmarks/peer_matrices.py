"""Times the cases of `oclet bench --suite matrices` in cuBLAS, OpenBLAS and CLBlast.

cuBLAS is called through PyTorch, without TF32, and OpenBLAS through NumPy. CLBlast runs on oclet's
device with the settings that it ships with. It is found by the system's loader.
"""

import ctypes
import ctypes.util
import sys
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_size_t, c_uint, c_ulong, c_void_p
from functools import partial
from typing import Any

import numpy
from peers import Report, optional

ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112
ALL_DEVICES, DEVICE_NAME, COPY_HOST_MEMORY = 0xFFFFFFFF, 0x102B, 1 << 5


class Product:
    """The operands of one case as they lie in memory, and a check of their product."""

    def __init__(self, parameters: Any) -> None:
        self.parameters = parameters
        self.batches, self.m, self.k, self.n = (
            parameters[name] for name in ("batches", "m", "k", "n")
        )
        self.transposes = (parameters["transposes_a"], parameters["transposes_b"])
        a = self.random([self.m, self.k], self.transposes[0])
        is_gram = parameters["is_gram"]
        b = a if is_gram else self.random([self.k, self.n], self.transposes[1])
        self.stored = (a, b)

    def random(self, shape: list[int], is_transposed: bool) -> Any:
        shape = [self.batches, *(shape[::-1] if is_transposed else shape)]
        # A block of prime length is repeated, because drawing gigabytes takes long.
        parts = numpy.random.default_rng(shape).uniform(-1, 1, [2, 1_000_003])
        dtype = numpy.dtype(self.parameters["type"])
        block = parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]
        return numpy.resize(block.astype(dtype), shape)

    def job(self, a: Any, b: Any) -> Callable[[], Any]:
        """Multiplies arrays of NumPy or PyTorch, through the routine that suits the shape."""
        a, b = (x.mT if t else x for x, t in zip((a, b), self.transposes, strict=True))
        if self.batches == 1:
            a, b = a[0], (b[0, :, 0] if self.n == 1 else b[0])
        return lambda: a @ b

    def ends_in(self, last: Any) -> bool:
        """Whether this is the product's last element."""
        a, b = (x[-1] for x in self.stored)
        row = a[:, -1] if self.transposes[0] else a[-1]
        column = b[-1] if self.transposes[1] else b[:, -1]
        wanted = (row.astype(complex) * column).sum()
        # A peer may add millions of terms in one chain of float32, which drifts.
        allowed = 2e-3 * self.k**0.5 + (2e-3 + self.k * 2**-27) * abs(wanted)
        return bool(abs(complex(last) - wanted) <= allowed)

    def is_result(self, c: Any) -> bool:
        return self.ends_in(c.reshape(-1)[-1])


def succeed(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"OpenCL or CLBlast failed with {status}")


class Clblast:
    """CLBlast's C interface, on the first device of a name."""

    def __init__(self, library: str, device_name: str) -> None:
        self.blas = ctypes.CDLL(library)
        self.cl = cl = ctypes.CDLL(ctypes.util.find_library("OpenCL"))
        for create in (cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer):
            create.restype = c_void_p
        device = self.find(device_name)
        context = cl.clCreateContext(None, 1, byref(device), None, None, None)
        self.context = c_void_p(context)
        queue = cl.clCreateCommandQueue(self.context, device, c_ulong(0), None)
        self.queue = c_void_p(queue)

    def find(self, wanted: str) -> c_void_p:
        def listed(call: Callable[..., int]) -> list[c_void_p]:
            handles, count = (c_void_p * 64)(), c_uint(0)
            call(64, handles, byref(count))
            return [c_void_p(handle) for handle in handles[: count.value]]

        name = ctypes.create_string_buffer(1024)
        for platform in listed(self.cl.clGetPlatformIDs):
            devices = partial(self.cl.clGetDeviceIDs, platform, c_ulong(ALL_DEVICES))
            for device in listed(devices):
                self.cl.clGetDeviceInfo(device, DEVICE_NAME, c_size_t(1024), name, None)
                if name.value.decode().strip() == wanted:
                    return device
        raise RuntimeError(f"there is no device {wanted}")

    def upload(self, array: Any) -> c_void_p:
        flags, size = c_ulong(COPY_HOST_MEMORY), c_size_t(array.nbytes)
        host = c_void_p(array.ctypes.data)
        return c_void_p(self.cl.clCreateBuffer(self.context, flags, size, host, None))

    def call(self, product: Product, buffers: list[c_void_p]) -> Callable[[], None]:
        batches, m, k, n = product.batches, product.m, product.k, product.n
        is_double = product.parameters["type"] == "float64"
        number, letter = (c_double, "D") if is_double else (c_float, "S")
        turns = [TRANSPOSED if turned else AS_IT_IS for turned in product.transposes]
        pitches = [x.shape[2] for x in product.stored] + [n]
        strides = [[size] if batches > 1 else [] for size in (m * k, k * n, m * n)]
        a, b, c = (
            [buffer, *map(c_size_t, [0, pitch, *stride])]
            for buffer, pitch, stride in zip(buffers, pitches, strides, strict=True)
        )
        arguments: list[object]
        if n == 1:
            name = "gemv"
            arguments = [turns[0], *map(c_size_t, product.stored[0].shape[1:])]
        else:
            name = "gemmStridedBatched" if batches > 1 else "gemm"
            arguments = [*turns, *map(c_size_t, (m, n, k))]
        arguments += [number(1), *a, *b, number(0), *c]
        arguments += [c_size_t(batches)] if batches > 1 else []
        routine = getattr(self.blas, f"CLBlast{letter}{name}")
        return lambda: succeed(routine(ROW_MAJOR, *arguments, byref(self.queue), None))

    def measure(self, report: Report, case: Any, product: Product) -> None:
        a, b = product.stored
        c = numpy.zeros(product.batches * product.m * product.n, a.dtype)
        first = self.upload(a)
        buffers = [first, first if b is a else self.upload(b), self.upload(c)]

        def verify(_: None) -> bool:
            place = map(c_size_t, (c.nbytes - c.itemsize, c.itemsize))
            host = c_void_p(c.ctypes.data)
            read = self.cl.clEnqueueReadBuffer
            succeed(read(self.queue, buffers[2], 1, *place, host, 0, None, None))
            return product.ends_in(c[0])

        finish = partial(self.cl.clFinish, self.queue)
        report.measure("CLBlast", case, self.call(product, buffers), finish, verify)
        for buffer in buffers[1 if b is a else 0 :]:
            self.cl.clReleaseMemObject(buffer)


def main() -> None:
    report = Report()
    torch: Any = None if report.is_cpu else optional("torch")
    if torch and torch.cuda.is_available():
        torch.backends.cuda.matmul.allow_tf32 = False
        report.versions["cuBLAS"] = f"of PyTorch {torch.__version__}"
    if report.is_cpu:
        report.versions["OpenBLAS"] = f"of NumPy {numpy.__version__}"
    clblast = None
    if library := ctypes.util.find_library("clblast"):
        clblast = Clblast(library, report.device)
        report.versions["CLBlast"] = library
    else:
        print("CLBlast is skipped: it is not installed", file=sys.stderr)

    for case in report.cases:
        product, element = Product(case["parameters"]), case["parameters"]["type"]
        if "cuBLAS" in report.versions:
            a, b = (torch.from_numpy(x).cuda() for x in product.stored)
            job = product.job(a, a if case["parameters"]["is_gram"] else b)
            report.measure(
                "cuBLAS", case, job, torch.cuda.synchronize, product.is_result
            )
        # NumPy multiplies float16 without BLAS.
        if report.is_cpu and element != "float16":
            job = product.job(*product.stored)
            report.measure("OpenBLAS", case, job, lambda: None, product.is_result)
        if clblast and element in ("float32", "float64"):
            clblast.measure(report, case, product)
    report.print()


if __name__ == "__main__":
    main()
