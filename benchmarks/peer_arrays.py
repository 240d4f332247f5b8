"""Times the cases of `oclet bench --suite arrays` in PyTorch, torch.compile and CuPy."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from peers import Report, optional

# Each takes the library, which is `torch` or `cupy`, and then its inputs.
EXPRESSIONS: dict[str, Callable[..., Any]] = {
    "flat_field": lambda xp, raw, dark, flat: (
        -xp.log(((raw - dark) / (flat - dark)).clip(1e-6, None))
    ),
    "sine": lambda xp, a, b, c, d: a * b + c * xp.sin(d),
    "stencil": lambda xp, u: (
        u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
    ),
    "transpose": lambda xp, u: (
        u.T.contiguous() if xp.__name__ == "torch" else u.T.copy()
    ),
    "sum_axis_0": lambda xp, u: u.sum(0),
    "sum_axis_1": lambda xp, u: u.sum(1),
    "sum_narrow": lambda xp, u: u.sum(0),
    "row_norms": lambda xp, u: xp.sqrt((u * u).sum(1)),
    "standardise": lambda xp, u: (
        (u - u.mean(0)) / (u.std(0) if xp.__name__ == "torch" else u.std(0, ddof=1))
    ),
    "nearest_centre": lambda xp, p, c: ((p[:, None] - c[None]) ** 2).sum(2).argmin(1),
}


def inputs(
    op: str, shape: list[int], uniform: Callable[[list[int]], Any], short: Any
) -> list[Any]:
    """`short` converts an array to 16-bit integers."""
    if op == "flat_field":
        frame = shape[1:]
        return [
            short(uniform(shape) * 4000 + 200),
            uniform(frame),
            uniform(frame) + 5000,
        ]
    if op == "nearest_centre":
        return [uniform(shape[:2]), uniform([shape[2], shape[1]])]
    return [uniform(shape) for _ in range(4 if op == "sine" else 1)]


def main() -> None:
    report = Report()
    torch = optional("torch")
    cupy = None if report.is_cpu else optional("cupy")
    device = "cpu" if report.is_cpu else "cuda"
    if torch and not report.is_cpu and not torch.cuda.is_available():
        torch = None
    for case in (case for case in report.cases if case["op"] in EXPRESSIONS):
        op, shape = case["op"], case["parameters"]["shape"]
        expression = EXPRESSIONS[op]
        means: list[float] = []

        def agrees(result: Any, means: list[float] = means) -> bool:
            """The inputs are random, so the libraries can only agree on average."""
            means.append(float((abs(result) * 1.0).mean()))
            return math.isclose(means[0], means[-1], rel_tol=0.2)

        if torch:
            report.versions["PyTorch"] = torch.__version__
            finish = torch.cpu.synchronize if report.is_cpu else torch.cuda.synchronize
            arrays = inputs(
                op, shape, partial(torch.rand, device=device), torch.Tensor.short
            )
            compiled = torch.compile(expression, dynamic=False)
            for library, job in (("PyTorch", expression), ("torch.compile", compiled)):
                report.measure(
                    library, case, partial(job, torch, *arrays), finish, agrees
                )
        if cupy:
            report.versions["CuPy"] = cupy.__version__
            uniform = partial(cupy.random.random, dtype=numpy.float32)
            arrays = inputs(op, shape, uniform, lambda x: x.astype(numpy.int16))
            finish = cupy.cuda.Device().synchronize
            report.measure(
                "CuPy", case, partial(expression, cupy, *arrays), finish, agrees
            )
    report.print()


if __name__ == "__main__":
    main()
