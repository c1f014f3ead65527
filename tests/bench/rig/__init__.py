"""What the sections share: daemons, OpenCL, the library, the clock and the report."""

from pathlib import Path

KERNELS = Path(__file__).resolve().parents[1] / "kernels"
EXAMPLES = Path(__file__).resolve().parents[3] / "client/examples"


class BenchError(Exception):
    """A failure whose sentence says it all."""
