"""What the sections share: daemons, OpenCL, the library, the clock and the report."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

REPO = Path(__file__).resolve().parents[3]
KERNELS = REPO / "tests/bench/kernels"
EXAMPLES = REPO / "client/examples"


# If there are any, each() takes only the items whose names hold one of these words.
ONLY: list[str] = []


class BenchError(Exception):
    """A failure whose sentence says it all."""


class OutOfTime(BenchError):
    """The section ran past --limit."""


class Partial(Exception):
    """--only left out some of what a mean is about."""


def each(measure: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Goes on past a failed item, and fails at the end so that no mean leaves one out."""
    results, failures, everything = [], 0, list(items)
    chosen = [item for item in everything if not ONLY or any(word in str(item) for word in ONLY)]
    for item in chosen:
        try:
            results.append(measure(item))
        except OutOfTime:
            raise
        except BenchError as error:
            print(f"  {item}: FAILED: {error}")
            failures += 1
    if failures:
        raise BenchError(f"{failures} of {failures + len(results)} problems failed")
    if len(chosen) < len(everything):
        raise Partial
    return results
