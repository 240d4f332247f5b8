"""Times the cases of `oclet bench --suite sparse` in CuPy (cuSPARSE), or SciPy on a CPU."""

import importlib
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy
from peers import Report, optional


@cache
def make(pattern: str, rows: int) -> Any:
    """The matrix that bench/sparse.rs makes, in SciPy."""
    sparse = importlib.import_module("scipy.sparse")
    if pattern == "poisson":
        side = math.isqrt(rows)
        line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
        return sparse.kronsum(line, line, format="csr")
    row = numpy.arange(rows)
    lengths = {
        "power_law": rows // (row * 40503 % rows + 1),
        "long_rows": numpy.full(rows, min(rows, 512)),
        "one_row": rows * (row == rows // 2),
    }[pattern]
    offsets = numpy.concatenate([[0], numpy.cumsum(lengths)])
    entry = numpy.arange(offsets[-1])
    gap = rows // numpy.repeat(lengths, lengths)
    mixed = (entry * 0x9E3779B1 & 0xFFFFFFFF) >> 8
    columns = (entry - numpy.repeat(offsets[:-1], lengths)) * gap + mixed % gap
    return sparse.csr_matrix((1.0 + entry % 3, columns, offsets), shape=(rows, rows))


def gradients(xp: Any, matrix: Any, b: Any, iterations: int) -> Any:
    """Its scalars stay on the device, so it never waits."""
    x, r, p, rr = xp.zeros_like(b), b.copy(), b.copy(), b @ b
    for _ in range(iterations):
        q = matrix @ p
        step = rr / (p @ q)
        x += step * p
        r -= step * q
        rr, earlier = r @ r, rr
        p = r + rr / earlier * p
    return x


def job_for(xp: Any, sparse: Any, parameters: Any) -> Callable[[], Any]:
    """`xp` and `sparse` are NumPy and SciPy's module, or CuPy's two."""
    kind = {"f32": numpy.float32, "f64": numpy.float64}[parameters["type"]]
    rows, width = parameters["rows"], parameters["width"]
    matrix = sparse.csr_matrix(make(parameters["pattern"], rows).astype(kind))
    if parameters["job"] == "product":
        x = (xp.arange(rows * width) % 7 - 2).astype(kind)
        x = x.reshape(rows, width) if width > 1 else x
        return lambda: matrix @ x
    if parameters["job"] == "transpose":
        return lambda: matrix.T.tocsr()
    if parameters["job"] == "triplets":
        listed = matrix.tocoo()
        i, j, values = (a[::-1].copy() for a in (listed.row, listed.col, listed.data))
        return lambda: sparse.coo_matrix((values, (i, j)), shape=matrix.shape).tocsr()
    b = xp.ones(rows, kind)
    return lambda: gradients(xp, matrix, b, parameters["iterations"])


def main() -> None:
    report = Report()
    scipy = optional("scipy")
    xp = numpy if report.is_cpu else optional("cupy")
    if not scipy or not xp:
        return report.print()
    host_sparse = importlib.import_module("scipy.sparse")
    if report.is_cpu:
        name, library, sparse = "SciPy", scipy, host_sparse
    else:
        name, library = "CuPy", xp
        sparse = importlib.import_module("cupyx.scipy.sparse")
    report.versions[name] = library.__version__
    finish = (lambda: None) if report.is_cpu else xp.cuda.Device().synchronize
    for case in report.cases:
        wanted = job_for(numpy, host_sparse, case["parameters"])()

        def agrees(result: Any, wanted: Any = wanted) -> bool:
            got = result if report.is_cpu else result.get()
            # SciPy adds a row's terms one by one, which costs `f32` some digits.
            return bool(abs(got - wanted).max() <= 0.05 * abs(wanted).max())

        job = job_for(xp, sparse, case["parameters"])
        report.measure(name, case, job, finish, agrees)
    report.print()


if __name__ == "__main__":
    main()
