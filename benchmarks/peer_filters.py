"""Times the cases of `oclet bench --suite filters` in CuPy on a GPU, and in SciPy on a CPU."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from peers import Report, optional

# What to time, and a check of what that returns.
Job = tuple[Callable[[], Any], Callable[[Any], bool]]


@dataclass
class Library:
    """CuPy or SciPy, whose functions have the same names."""

    name: str
    arrays: Any
    ndimage: Any
    finish: Callable[[], object]

    def noise(self, parameters: Any) -> Any:
        """Whole numbers in no order, with the case's shape and type."""
        levels = 64 if parameters["type"] == "uint8" else 4096
        values = self.arrays.random.randint(0, levels, parameters["shape"], "int32")
        return values.astype(parameters["type"])


def window_filter(library: Library, parameters: Any) -> Job:
    """Calls the function of `ndimage` that the case names."""
    image, arguments = library.noise(parameters), dict(parameters["arguments"])
    if "weights" in arguments:
        arguments["weights"] = library.arrays.asarray(arguments["weights"], image.dtype)
    function = getattr(library.ndimage, parameters["function"])

    def is_right(result: Any) -> bool:
        """The first elements are those that the filter gives for a corner of the image."""
        reach = parameters["reach"]
        corner = image[tuple(slice(reach + 8) for _ in image.shape)].copy()
        first = tuple(slice(8) for _ in image.shape)
        expected = function(corner, **arguments)[first]
        is_close = library.arrays.allclose(result[first], expected, 1e-4, 1e-2)
        return bool(is_close and (result != image).any())

    return lambda: function(image, **arguments), is_right


# For each `kind` of case, what prepares its job.
KINDS: dict[str, Callable[[Library, Any], Job]] = {
    "window": window_filter,
}


def find_library(report: Report) -> Library | None:
    module = optional("scipy" if report.is_cpu else "cupy")
    if module is None or not (report.is_cpu or module.cuda.is_available()):
        return None
    load = importlib.import_module
    if report.is_cpu:
        library = Library("SciPy", load("numpy"), load("scipy.ndimage"), lambda: None)
    else:
        finish = module.cuda.Device().synchronize
        library = Library("CuPy", module, load("cupyx.scipy.ndimage"), finish)
    report.versions[library.name] = module.__version__
    return library


def main() -> None:
    report = Report()
    if library := find_library(report):
        for case in report.cases:
            parameters = case["parameters"]
            job, is_right = KINDS[parameters["kind"]](library, parameters)
            report.measure(library.name, case, job, library.finish, is_right)
    report.print()


if __name__ == "__main__":
    main()
