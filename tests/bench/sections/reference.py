"""Winners against figures that layout-specific kernels reached, with each cold tune's time."""

from statistics import geometric_mean

from harness import wait_until
from rig import each
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session, memory_mb
from rig.timing import check, race

# GB/s on an H100. The last has no target.
H100 = {
    Problem("map", "f32", 1, (8192, 8192)): 2930,
    Problem("map", "u8", 1, (16383, 16383)): 2930,
    Problem("map", "u8", 3, (7680, 4320)): 2820,
    Problem("map", "f32", 4, (6000, 4000)): 2950,
    Problem("channel", "f32", 4, (6000, 4000)): 2770,
    Problem("stencil", "f32", 1, (8191, 8191)): 2970,
    Problem("stencil", "u8", 3, (7680, 4320)): 2440,
    Problem("transpose", "f32", 1, (8192, 8192)): 2800,
    Problem("gather", "u8", 3, (7680, 4320)): 1890,
    Problem("row", "f32", 1, (8192, 8192)): None,
}
CPU = {
    Problem("map", "u8", 3, (3840, 2160)): None,
    Problem("channel", "f32", 4, (1920, 1080)): None,
    Problem("transpose", "f32", 1, (2048, 2048)): None,
    Problem("column", "f32", 1, (2048, 2048)): None,
}


def measure(session: Session, report: Report, problem: Problem, reference: int | None) -> float:
    result = session.tune(problem, cold=True)
    with session.setup(problem) as setup:
        winner = setup.contender("the winner", result["recipe"])
        plain = setup.contender("plain", result["plainRecipe"])
        check(plain.results(), winner)
        winner_ns, plain_ns = race(winner, plain)
    report.figure(
        f"{problem}: winner",
        result["timing"]["trafficBytes"] / winner_ns,
        "GB/s",
        at_least=0.95 * reference if reference else None,
        note=describe(result["recipe"]),
    )
    report.figure(
        f"{problem}: cold tune",
        result["seconds"],
        "s",
        at_most=5 if reference else None,
        note=f"{len(result['candidates'])} candidates",
    )
    note = against(plain_ns, winner_ns)
    return report.figure(f"{problem}: gain over plain", plain_ns / winner_ns, "x", note=note)


def run(session: Session, report: Report) -> None:
    problems = H100 if session.gpu else CPU
    gains = each(lambda p: measure(session, report, session.sized(p), problems[p]), problems)
    mean = geometric_mean(gains)
    report.figure("gain over plain, geometric mean", mean, "x", at_least=session.by_device(None, 4))
    session.tune_on(session.daemon, session.sized(Problem("map", "f32", 1, (640, 480))))
    wait_until(lambda: not session.daemon.workers())
    report.figure("idle daemon after a tune, resident", memory_mb(session.daemon), "MB", at_most=10)
