"""Each example, tuned, against its ordinary version and against the nearest pattern's winner."""

import dataclasses
from statistics import geometric_mean

from rig import each
from rig.examples import ALL, Example, ordinary
from rig.library import Setup
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import WORK_GROUPS, check, race


def borrow(setup: Setup, winner: dict) -> dict:
    """The pattern's recipe for the example's arrays and kernels."""
    recipe, arrays = setup.plain_recipe(), list(setup.arrays().values())
    for index, array in enumerate(arrays):
        part = dict(winner["arrays"][0 if index == 0 else -1])
        if part["order"] == "padded" and array.channels != 3:
            part["order"] = "interleaved"
        recipe["arrays"][index] = part
    recipe["kernels"] = winner["kernels"][:1] * len(recipe["kernels"])
    return recipe


def measure(session: Session, report: Report, example: Example) -> tuple[float, float]:
    shape = session.by_device(example.gpu_shape, example.cpu_shape)
    problem = session.sized(example.problem(shape))
    result = session.tune(problem)
    pattern = dataclasses.replace(problem, pattern=example.nearest_pattern, kernel=None)
    nearest = session.tune(pattern)["recipe"]
    groups = WORK_GROUPS[: 2 if session.smoke else None]
    with session.setup(problem) as setup:
        tuned = setup.contender("the tuned kernel", result["recipe"])
        borrowed = setup.contender("the borrowed recipe", borrow(setup, nearest))
        versions = {"interleaved": ordinary(setup, groups)}
        # Pictures come interleaved, but those who write lattice codes know of planes.
        if example.name == "lattice":
            versions["planar"] = ordinary(setup, groups, planar=True)
        check(tuned.results(), borrowed, *versions.values(), tolerance=example.tolerance)
        tuned_ns, borrowed_ns, *others = race(tuned, borrowed, *versions.values())
    for (order, version), ns in zip(versions.items(), others, strict=True):
        report.figure(
            f"{problem}: ordinary, {order} / tuned",
            ns / tuned_ns,
            "x",
            at_least=0.97 if ns == min(others) else None,
            note=f"{against(ns, tuned_ns)}; {version.name} / {describe(result['recipe'])}",
        )
    loss = borrowed_ns / tuned_ns
    name = f"{problem}: {pattern.pattern}'s winner / tuned"
    report.figure(name, loss, "x", note=f"{describe(nearest)}; tuned in {result['seconds']:.1f} s")
    return min(others) / tuned_ns, loss


def run(session: Session, report: Report) -> None:
    gains, losses = zip(*each(lambda example: measure(session, report, example), ALL), strict=True)
    name, target = "the best ordinary / tuned, geometric mean", session.by_device(1.5, 2.5)
    report.figure(name, geometric_mean(gains), "x", at_least=target)
    name = "the nearest pattern's winner / tuned, geometric mean"
    report.figure(name, geometric_mean(losses), "x", note=f"worst {max(losses):.2f}x")
