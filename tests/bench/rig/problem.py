"""A problem, as both the daemon and the library take it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    pattern: str
    type: str
    channels: int
    shape: tuple[int, ...]
    kernel: Path | None = None  # its manifest, if any, lies beside it
    storages: tuple[str, ...] | None = None
    widths: tuple[int, ...] | None = None
    manifest: Path | None = None  # unless it is this

    def __str__(self) -> str:
        return f"{self.pattern} {self.type}x{self.channels} {'x'.join(map(str, self.shape))}"

    def to_json(self) -> dict:
        fields = {"pattern": self.pattern, "elementType": self.type, "channels": self.channels}
        limits = {"storages": self.storages, "vectorWidths": self.widths}
        return {**fields, "shape": self.shape, **{k: v for k, v in limits.items() if v}}

    def workload(self) -> dict | None:
        if not self.kernel:
            return None
        text = {"name": self.pattern, "source": self.kernel.read_text()}
        manifest = self.manifest or self.kernel.with_suffix(".json")
        return {**text, "manifest": manifest.read_text()} if manifest.exists() else text
