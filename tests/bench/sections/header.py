"""Kernels written against the header, against hand-written ones on the very same arrays."""

import dataclasses

from rig import KERNELS
from rig.library import Setup
from rig.opencl import Kernel
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import Contender, at_groups, check, fastest, race

# The hand-written kernels have no tail, so rows hold whole vectors.
FORMATS = [("u8", 1, (16384, 8192)), ("u8", 3, (7680, 4320)), ("f32", 1, (8192, 8192))]
CPU_SHAPE = (3840, 2160)
GROUPS = [(256, 1), (128, 1), (32, 8), (64, 2), (16, 1)]


def hand_written(session: Session, setup: Setup, recipe: dict) -> list[Contender]:
    """At each vector size and work-group, whatever the winner's are."""
    src, dst = setup.arrays(recipe).values()
    size = src.dtype.itemsize
    step = src.strides[0] // size
    length, height, planes = src.shape[0] * step, src.shape[1], src.channels if step == 1 else 1
    strides = (src.strides[1] // size, src.channel_stride // size)
    groups = dict.fromkeys([tuple(recipe["kernels"][0]["workGroup"]), *GROUPS])
    contenders = []
    for n in session.by_device((4, 8, 16) if size == 1 else (4, 8), (8, 16)):
        program = setup.queue.compile(
            (KERNELS / "hand_written.cl").read_text(),
            N=n,
            STEP=step,
            FLOATS=int(size > 1),
            GPU=int(session.gpu),
        )
        arguments = (src.memory, dst.memory, length, height, *strides)
        items = (length // n, height, planes)
        kernel = Kernel(setup.queue, program, setup.problem.pattern, arguments, items)
        tried = list(groups)[: 1 if session.smoke else None]
        contenders += at_groups(f"by hand, {n} elements,", kernel, tried, [dst])
    return contenders


def measure(session: Session, report: Report, problem: Problem) -> None:
    recipe = session.tune(problem)["recipe"]
    if recipe["arrays"][0]["storage"] != "buffer":
        print(f"  {problem}: {describe(recipe)} won; the best buffer is compared instead")
        problem = dataclasses.replace(problem, storages=("buffer",))
        recipe = session.tune(problem)["recipe"]
    with session.setup(problem) as setup:
        header = setup.contender("the header", recipe)
        hand = fastest(hand_written(session, setup, recipe))
        check(header.results(), hand)
        header_ns, hand_ns = race(header, hand)
    report.figure(
        f"{problem}: header / hand-written",
        header_ns / hand_ns,
        "x",
        at_most=session.by_device(1.05, 1.2),
        note=f"{against(header_ns, hand_ns)}; {describe(recipe)}; {hand.name}",
    )


def run(session: Session, report: Report) -> None:
    for pattern in ("map", "stencil"):
        for element, channels, shape in FORMATS:
            problem = Problem(pattern, element, channels, session.by_device(shape, CPU_SHAPE))
            measure(session, report, session.sized(problem))
