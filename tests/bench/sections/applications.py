"""Application kernels and running sums, against the ceiling and ordinary versions."""

import contextlib
from statistics import geometric_mean, median

from rig import KERNELS, Partial, each
from rig.applications import ALL, Application, ordinary
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import WORK_GROUPS, check, race

# With a stated tolerance, work-items may share a walk and add in another order.
WALKS = {"row": 85, "column": 65, "row_tolerant": 85, "column_tolerant": 65}


def walk_problem(session: Session, pattern: str) -> Problem:
    built_in, _, tolerant = pattern.partition("_")
    source = KERNELS.parents[2] / f"kernels/patterns/{built_in}.cl" if tolerant else None
    manifest = KERNELS / "tolerant.json" if tolerant else None
    shape = session.by_device((8192,) * 2, (2048,) * 2)
    return session.sized(Problem(pattern, "f32", 1, shape, source, manifest=manifest))


def measure(session: Session, report: Report, application: Application) -> tuple[float, ...]:
    """Its share of the ceiling, its gain over the ordinary version, and its cold tune's time."""
    problem = session.sized(application.problem(session.gpu))
    result = session.tune(problem, cold=True)
    with session.setup(problem) as setup:
        tuned = setup.contender("the tuned kernel", result["recipe"])
        usual = ordinary(setup, WORK_GROUPS[: 1 if session.smoke else session.by_device(None, 3)])
        check(usual.results(), tuned, tolerance=application.tolerance)
        copies = setup.ceilings(result["timing"]["trafficBytes"])
        tuned_ns, usual_ns, *copies_ns = race(tuned, usual, *copies)
    note = f"{describe(result['recipe'])}; {len(result['candidates'])} candidates"
    return (
        report.figure(f"{problem}: ceiling", 100 * min(copies_ns) / tuned_ns, "%", note=note),
        report.figure(
            f"{problem}: ordinary / tuned",
            usual_ns / tuned_ns,
            "x",
            at_least=0.98,
            note=against(usual_ns, tuned_ns),
        ),
        report.figure(f"{problem}: cold tune", result["seconds"], "s"),
    )


def measure_walk(session: Session, report: Report, pattern: str) -> None:
    problem = walk_problem(session, pattern)
    result = session.tune(problem)
    with session.setup(problem) as setup:
        tuned = setup.contender("the winner", result["recipe"])
        plain = setup.contender("plain", result["plainRecipe"])
        check(plain.results(), tuned, tolerance=1e-5 if problem.manifest else 0)
        tuned_ns, *copies_ns = race(tuned, *setup.ceilings(result["timing"]["trafficBytes"]))
    report.figure(
        f"{problem}: ceiling",
        100 * min(copies_ns) / tuned_ns,
        "%",
        at_least=session.by_device(WALKS[pattern], None),
        note=describe(result["recipe"]),
    )


def run(session: Session, report: Report) -> None:
    with contextlib.suppress(Partial):
        each(lambda pattern: measure_walk(session, report, pattern), WALKS)
    rows = each(lambda application: measure(session, report, application), ALL)
    shares, gains, seconds = zip(*rows, strict=True)
    pick = session.by_device
    report.figure("ceiling, geometric mean", geometric_mean(shares), "%", at_least=pick(78, None))
    report.figure("ordinary / tuned, geometric mean", geometric_mean(gains), "x")
    report.figure("cold tune, median", median(seconds), "s", at_most=pick(None, 6))
    report.figure("cold tune, worst", max(seconds), "s", at_most=pick(5, None))
