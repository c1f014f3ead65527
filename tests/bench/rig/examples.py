"""The example kernels, and how their ordinary OpenCL versions are launched."""

from collections.abc import Sequence
from ctypes import c_float
from dataclasses import dataclass

from . import EXAMPLES, KERNELS
from .library import Array, Setup, outputs_of
from .opencl import Kernel
from .problem import Problem
from .timing import Contender, at_groups, fastest, in_sequence


@dataclass(frozen=True)
class Example:
    name: str
    nearest_pattern: str
    type: str = "u8"
    channels: int = 3
    gpu_shape: tuple[int, ...] = (7680, 4320)
    cpu_shape: tuple[int, ...] = (1920, 1080)
    tolerance: float = 0

    def problem(self, shape: tuple[int, ...]) -> Problem:
        return Problem(self.name, self.type, self.channels, shape, EXAMPLES / f"{self.name}.cl")


ALL = [
    Example("gaussian", "stencil"),
    Example("nv12", "map"),
    Example("resize", "gather"),
    Example("median", "stencil"),
    Example("lattice", "stencil", "f32", 19, (256, 256, 128), (96, 96, 64), tolerance=1e-4),
]

# The values in the examples' manifests.
RESIZE_STEP = 98304
OMEGA = 0.8


def launches(name: str, arrays: Sequence[Array]) -> list[tuple[str, list, Sequence[int]]]:
    """Each kernel's name, arguments and work-items."""
    memory, size, domain = [array.memory for array in arrays], arrays[0].shape, arrays[1].shape
    if name == "gaussian":
        return [("across", [*memory[:2], *size], size), ("down", [*memory[1:], *size], size)]
    scalars: dict[str, list] = {
        "resize": [*domain, RESIZE_STEP, RESIZE_STEP],
        "lattice": [c_float(OMEGA)],
    }
    return [(name, [*memory, *size, *scalars.get(name, [])], domain)]


def ordinary(setup: Setup, groups: Sequence, planar: bool = False) -> Contender:
    """The ordinary version on tight buffers, each kernel at the best of these work-groups."""
    name, recipe = setup.problem.pattern, setup.plain_recipe()
    for part in recipe["arrays"] if planar else ():
        part["order"] = "planar"
    arrays = setup.arrays(recipe)
    source = (KERNELS / "ordinary" / f"{name}.cl").read_text()
    program = setup.queue.compile(source, PLANAR=int(planar))
    steps = []
    for launch in launches(name, list(arrays.values())):
        kernel = Kernel(setup.queue, program, *launch)
        steps.append(fastest(at_groups(launch[0], kernel, groups, outputs_of(arrays))))
    return in_sequence(steps)
