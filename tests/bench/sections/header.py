"""Kernels written against the header, against hand-written ones on the very same arrays."""

import dataclasses

from rig import each
from rig.hand_written import hand_written
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import check, fastest, race

# The hand-written kernels have no tail, so rows hold whole vectors.
FORMATS = [("u8", 1, (16384, 8192)), ("u8", 3, (7680, 4320)), ("f32", 1, (8192, 8192))]
CPU_SHAPE = (3840, 2160)
GROUPS = [(256, 1), (128, 1), (32, 8), (64, 2), (16, 1)]


def measure(session: Session, report: Report, problem: Problem) -> None:
    recipe = session.tune(problem)["recipe"]
    if recipe["arrays"][0]["storage"] != "buffer":
        print(f"  {problem}: {describe(recipe)} won; the best buffer is compared instead")
        problem = dataclasses.replace(problem, storages=("buffer",))
        recipe = session.tune(problem)["recipe"]
    with session.setup(problem) as setup:
        header = setup.contender("the header", recipe)
        groups = [recipe["kernels"][0]["workGroup"], *([] if session.smoke else GROUPS)]
        hand = fastest(hand_written(setup, recipe, session.gpu, groups))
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
    problems = [
        session.sized(Problem(pattern, element, channels, session.by_device(shape, CPU_SHAPE)))
        for pattern in ("map", "stencil")
        for element, channels, shape in FORMATS
    ]
    each(lambda problem: measure(session, report, problem), problems)
