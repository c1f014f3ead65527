"""CLBlast's copy and transpose kernels with its tuners' best parameters, and its tuning time."""

import dataclasses
import json
import shutil
import subprocess
import tempfile
import time
from ctypes import c_float
from pathlib import Path

from rig import BenchError, each
from rig.library import Setup
from rig.opencl import Kernel
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session, empty_caches
from rig.timing import Contender, check, race

KERNEL_NAMES = {"transpose": "TransposeMatrixFast", "copy": "CopyMatrixFast"}


def run_tuner(session: Session, tuner: str, side: int) -> tuple[dict[str, int], float]:
    """Its best parameters, and its wall time with empty compiler caches."""
    queue = session.queue
    flags = {"-platform": queue.platform_index, "-device": queue.device_index}
    flags |= {"-m": side, "-n": side, "-fraction": 20 if session.smoke else 1}
    command = [tuner, *(str(word) for flag in flags.items() for word in flag)]
    with tempfile.TemporaryDirectory(dir=session.folder) as name:
        folder, start = Path(name), time.monotonic()
        done = subprocess.run(
            command, cwd=folder, env=empty_caches(folder), capture_output=True, check=False
        )
        seconds = time.monotonic() - start
        results = [json.loads(path.read_text()) for path in folder.glob("clblast_*.json")]
    if not results:
        output = (done.stdout + done.stderr)[-1000:].decode(errors="replace")
        raise BenchError(f"{tuner} ended with {done.returncode} and no result:\n{output}")
    pairs = (pair.split("=") for pair in results[0]["best_parameters"].split())
    return {name: int(value) for name, value in pairs}, seconds


def kernel_source(tuner: str, name: str) -> str:
    """The text that the tuner compiles: two of the strings in its executable."""
    strings = Path(tuner).read_bytes().split(b"\0")
    marks = (b"#if PRECISION == 16", f"void {name}(".encode())
    return "\n".join(next(s for s in strings if mark in s).decode() for mark in marks)


def contender(setup: Setup, tuner: str, routine: str, best: dict[str, int]) -> Contender:
    src, dst = setup.arrays().values()
    side, name = src.shape[0], KERNEL_NAMES[routine]
    if routine == "copy":
        items = (side // best["COPY_VW"], side // best["COPY_WPT"])
        group = (best["COPY_DIMX"], best["COPY_DIMY"])
    else:
        items, group = (side // best["TRA_WPT"],) * 2, (best["TRA_DIM"],) * 2
    if items[0] % group[0] or items[1] % group[1]:
        raise BenchError(f"{best} would run past the end of {side}x{side} elements")
    program = setup.queue.compile(kernel_source(tuner, name), **{"PRECISION": 32, **best})
    kernel = Kernel(setup.queue, program, name, (side, src.memory, dst.memory, c_float(1)), items)
    return Contender("CLBlast", lambda: kernel.enqueue(group), [dst])


def measure(session: Session, report: Report, routine: str) -> None:
    tuner = shutil.which(f"clblast_tuner_{routine}_fast")
    if not tuner:
        raise BenchError(f"clblast_tuner_{routine}_fast is not in PATH; install clblast-utils")
    shape = session.by_device((8192, 8192), (2048, 2048))
    problem = session.sized(Problem("map" if routine == "copy" else routine, "f32", 1, shape))
    if session.smoke:
        # CLBlast's tuners try blocks of up to this side, with no guard.
        problem = dataclasses.replace(problem, shape=(1024, 1024))
    result = session.tune(problem, cold=True)
    best, seconds = run_tuner(session, tuner, problem.shape[0])
    report.figure(
        f"{routine}: CLBlast's tuner / a cold tune",
        seconds / result["seconds"],
        "x",
        at_least=session.by_device(20 if routine == "transpose" else None, 8),
        note=f"{seconds:.1f} s / {result['seconds']:.2f} s",
    )
    with session.setup(problem) as setup:
        ours = setup.contender("the winner", result["recipe"])
        theirs = contender(setup, tuner, routine, best)
        data = setup.inputs["src"]
        # Each copy does one operation an element: theirs scales and ours adds.
        check([data if routine == "copy" else data.swapaxes(0, 1)], theirs)
        check([data + 1 if routine == "copy" else data.swapaxes(0, 1)], ours)
        theirs_ns, ours_ns = race(theirs, ours)
    parameters = " ".join(f"{name}={value}" for name, value in best.items())
    note = f"{against(theirs_ns, ours_ns)}; {parameters} / {describe(result['recipe'])}"
    name, lead = f"{problem}: CLBlast / winner", routine == "transpose" and not session.gpu
    report.figure(name, theirs_ns / ours_ns, "x", at_least=1.1 if lead else 1, note=note)


def run(session: Session, report: Report) -> None:
    each(lambda routine: measure(session, report, routine), KERNEL_NAMES)
