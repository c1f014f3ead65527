"""Winners as a share of a device copy of the same bytes, on arrays past the cache."""

from statistics import geometric_mean

from rig import each
from rig.problem import Problem
from rig.report import Report, describe
from rig.session import Session
from rig.timing import race

# Pattern, type, channels, the shape on a GPU and the shape elsewhere.
FLOATS = [
    ("map", "f32", 1, (8192, 8192), (8192, 4096)),
    ("channel", "f32", 4, (6000, 4000), (6000, 4000)),
    ("stencil", "f32", 1, (8191, 8191), (8191, 4095)),
    ("transpose", "f32", 1, (8192, 8192), (6144, 6144)),
]
BYTES = [
    ("map", "u8", 1, (16383, 16383), (16383, 8191)),
    ("map", "u8", 3, (7680, 4320), (7680, 4320)),
    ("stencil", "u8", 1, (16383, 16383), (16383, 8191)),
    ("stencil", "u8", 3, (7680, 4320), (7680, 4320)),
]


def share(session: Session, report: Report, row: tuple, gpu_target: int) -> float:
    pattern, element, channels, *shapes = row
    problem = session.sized(Problem(pattern, element, channels, session.by_device(*shapes)))
    result = session.tune(problem)
    traffic = result["timing"]["trafficBytes"]
    with session.setup(problem) as setup:
        winner_ns, *copies_ns = race(
            setup.contender("winner", result["recipe"]), *setup.ceilings(traffic)
        )
    copy_ns = min(copies_ns)
    rates = f"{traffic / winner_ns:.1f} / {traffic / copy_ns:.1f} GB/s"
    return report.figure(
        f"{problem}: share of the ceiling",
        100 * copy_ns / winner_ns,
        "%",
        at_least=session.by_device(gpu_target, None),
        at_most=session.by_device(None, 100),
        note=f"{rates}; {describe(result['recipe'])}",
    )


def run(session: Session, report: Report) -> None:
    shares = each(
        lambda row: share(session, report, row, 91 if row in FLOATS else 80), FLOATS + BYTES
    )
    mean = geometric_mean(shares[: len(FLOATS)])
    report.figure("f32, geometric mean", mean, "%", at_least=session.by_device(None, 75))
