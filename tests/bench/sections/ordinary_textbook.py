"""The textbook programs of tests/programs, unedited, under `tunectl run`."""

from rig import each
from rig.ordinary import Program, measure, summarise
from rig.report import Report
from rig.session import Session

# Size and steps on a GPU, on a CPU and in a smoke run.
PROGRAMS = {
    "blur": ((8192, 200), (1024, 10), (64, 4)),
    "columns": ((8192, 40), (2048, 20), (128, 4)),
    "gram": ((2048, 10), (512, 10), (64, 4)),
    "heat": ((8192, 200), (1024, 200), (128, 4)),
    "kmeans": ((1 << 22, 100), (1 << 18, 40), (4096, 4)),
    "lattice": ((2048, 200), (512, 60), (64, 4)),
    "matmul": ((2048, 20), (512, 10), (64, 4)),
    "nbody": ((32768, 20), (4096, 20), (256, 4)),
    "particles": ((1 << 22, 200), (1 << 20, 100), (4096, 4)),
    "poisson": ((256, 200), (128, 50), (16, 4)),
    "power": ((8192, 60), (2048, 40), (128, 4)),
    "transpose": ((8192, 101), (2048, 41), (128, 5)),
}


def program(session: Session, name: str) -> Program:
    size, steps = PROGRAMS[name][2 if session.smoke else session.by_device(0, 1)]
    path = session.find(f"programs/{name}")
    return Program(name, [str(path), str(size), str(steps), session.device["name"]])


def run(session: Session, report: Report) -> None:
    outcomes = each(lambda name: measure(session, report, program(session, name)), PROGRAMS)
    summarise(session, report, outcomes, session.by_device(3, 6), session.by_device(3, 5))
