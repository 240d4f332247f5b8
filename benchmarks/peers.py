"""What the peers of `oclet bench --suite` share.

A peer's script reads oclet's JSON report from its standard input, times the same cases in each
library that is installed, and prints one JSON document: `versions`, and `results` with `library`,
`op`, `median_ms`, `first_ms` and `verified`. `scripts/compare --suite` runs it.
"""

import contextlib
import fcntl
import importlib
import importlib.util
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

# As in `oclet bench`.
MIN_SAMPLES, MAX_SAMPLES, SAMPLING_SECONDS = 9, 1001, 0.15


def optional(name: str) -> Any:
    """The module, or None if it is not installed."""
    if importlib.util.find_spec(name) is None:
        print(f"{name} is skipped: it is not installed", file=sys.stderr)
        return None
    return importlib.import_module(name)


@contextlib.contextmanager
def turn() -> Iterator[None]:
    """Meanwhile no other benchmark with the same OCLET_BENCH_TURNS takes samples."""
    if path := os.environ.get("OCLET_BENCH_TURNS"):
        with open(path, "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
    else:
        yield


def take_samples(sample: Callable[[], float], fewest: int = MIN_SAMPLES) -> list[float]:
    """Repeats a warm measurement as often as `oclet bench` does."""
    samples: list[float] = []
    with turn():
        end = time.perf_counter() + SAMPLING_SECONDS
        while len(samples) < fewest or (
            len(samples) < MAX_SAMPLES and time.perf_counter() < end
        ):
            samples.append(sample())
    return samples


class Report:
    """The cases that oclet ran, and the peers' times for them."""

    def __init__(self) -> None:
        oclet = json.load(sys.stdin)
        self.cases: list[Any] = oclet["results"]
        self.device: str = oclet["device"]
        self.is_cpu: bool = oclet["path"] == "cpu"
        self.versions: dict[str, str] = {}
        self.results: list[dict[str, object]] = []

    def measure(
        self,
        library: str,
        case: Any,
        job: Callable[[], Any],
        finish: Callable[[], object],
        verify: Callable[[Any], bool],
    ) -> None:
        """Times `job` from an idle device to a finished one, and checks what it returns."""

        def sample() -> float:
            finish()
            start = time.perf_counter()
            job()
            finish()
            return 1e3 * (time.perf_counter() - start)

        first = sample()
        samples = take_samples(sample)
        self.results.append(
            {
                "library": library,
                "op": case["op"],
                "median_ms": statistics.median(samples),
                "first_ms": first,
                "verified": bool(verify(job())),
            }
        )

    def print(self) -> None:
        json.dump({"versions": self.versions, "results": self.results}, sys.stdout)
