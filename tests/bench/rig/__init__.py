"""What the sections share: daemons, OpenCL, the library, the clock and the report."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

KERNELS = Path(__file__).resolve().parents[1] / "kernels"
EXAMPLES = Path(__file__).resolve().parents[3] / "client/examples"


class BenchError(Exception):
    """A failure whose sentence says it all."""


class OutOfTime(BenchError):
    """The section ran past --limit."""


def each(measure: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Goes on past a failed item, and fails at the end so that no mean leaves one out."""
    results, failures = [], 0
    for item in items:
        try:
            results.append(measure(item))
        except OutOfTime:
            raise
        except BenchError as error:
            print(f"  {item}: FAILED: {error}")
            failures += 1
    if failures:
        raise BenchError(f"{failures} of {failures + len(results)} problems failed")
    return results
