"""Application kernels unlike the built-in patterns, and their ordinary versions."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import KERNELS
from .library import Setup, outputs_of
from .opencl import Kernel
from .problem import Problem
from .timing import Contender, at_groups, fastest


@dataclass(frozen=True)
class Application:
    name: str
    type: str
    channels: int
    gpu_shape: tuple[int, ...]
    cpu_shape: tuple[int, ...]
    tolerance: float = 0

    def __str__(self) -> str:
        return self.name

    def problem(self, gpu: bool) -> Problem:
        shape = self.gpu_shape if gpu else self.cpu_shape
        kernel = KERNELS / "applications" / f"{self.name}.cl"
        return Problem(self.name, self.type, self.channels, shape, kernel)


PICTURE = (7680, 4320), (1920, 1080)
LARGE = (15360, 8640), (3840, 2160)
SQUARE = (8192, 8192), (2048, 2048)
ALL = [
    Application("wide", "u8", 1, *LARGE),
    Application("tall", "u8", 1, *LARGE),
    Application("demosaic", "u8", 1, *PICTURE),
    Application("warp", "f32", 1, *PICTURE, tolerance=1e-5),
    Application("star", "f32", 1, (512, 512, 256), (160, 160, 128), tolerance=1e-5),
    Application("depthwise", "f32", 32, (1920, 1080), (480, 270), tolerance=1e-5),
    Application("decay", "f32", 1, *SQUARE),
    Application("integral", "u8", 1, *LARGE),
    Application("pool", "f32", 1, *SQUARE),
    Application("fluid", "f32", 9, (4096, 2048), (1024, 512), tolerance=1e-4),
    Application("tensor", "u8", 3, *PICTURE),
    Application("blend", "u8", 4, *PICTURE),
    Application("turn", "u8", 3, *PICTURE),
    Application("gradient", "f32", 1, *PICTURE),
]


def ordinary(setup: Setup, groups: Sequence) -> Contender:
    """The ordinary version on tight buffers, at the best of these work-groups."""
    name, arrays = setup.problem.pattern, setup.arrays()
    size = [*arrays["src"].shape, 1][:3]
    items = {
        "depthwise": [size[0] * arrays["src"].channels, size[1]],
        "decay": size[1:2],
        "integral": size[:1],
    }.get(name, arrays["dst"].shape)
    program = setup.queue.compile((KERNELS / "ordinary/applications.cl").read_text())
    arguments = [*(array.memory for array in arrays.values()), *size]
    kernel = Kernel(setup.queue, program, name, arguments, items)
    return fastest(at_groups("ordinary", kernel, groups, outputs_of(arrays)))
