"""Launches kernels/hand_written.cl on the arrays of a recipe."""

import math
from collections.abc import Sequence

from . import KERNELS
from .library import Setup
from .opencl import Kernel
from .timing import Contender, at_groups


def hand_written(setup: Setup, recipe: dict, gpu: bool, groups: Sequence) -> list[Contender]:
    """At each vector size and work-group, whatever the recipe's are."""
    src, dst = setup.arrays(recipe).values()
    size = src.dtype.itemsize
    step = src.strides[0] // size
    length, height, planes = src.shape[0] * step, src.shape[1], src.channels if step == 1 else 1
    strides = (src.strides[1] // size, src.channel_stride // size)
    aligned = math.gcd(length, strides[0], strides[1] if planes > 1 else 0)
    wanted = (4, 8) if gpu and size > 1 else (8, 16)
    sizes = [n for n in wanted if aligned % n == 0] or [16 // size]
    assert src.strides == dst.strides and aligned % sizes[0] == 0
    source = (KERNELS / "hand_written.cl").read_text()
    arguments = (src.memory, dst.memory, length, height, *strides)
    contenders = []
    for n in sizes:
        program = setup.queue.compile(source, N=n, STEP=step, FLOATS=int(size > 1), GPU=int(gpu))
        items = (length // n, height, planes)
        kernel = Kernel(setup.queue, program, setup.problem.pattern, arguments, items)
        contenders += at_groups(f"by hand, {n} elements,", kernel, groups, [dst])
    return contenders
