"""What a border, a maximum and a histogram cost: against clamping, a sum and OpenCV's."""

import ctypes
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from rig import KERNELS, BenchError, each
from rig.opencl import call
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import Contender, check, race

from .opencv import load_opencv

FOLDER = KERNELS / "features"


def problem_of(session: Session, name: str, element: str) -> Problem:
    shape = session.by_device((7680, 4320), (3840, 2160))
    return session.sized(Problem(name, element, 1, shape, FOLDER / f"{name}.cl"))


def heat(field: np.ndarray, mode: Any) -> np.ndarray:
    padded = np.pad(field, ((1, 1), (1, 1), (0, 0)), mode)
    around = padded[1:-1, :-2] + padded[1:-1, 2:] + padded[:-2, 1:-1] + padded[2:, 1:-1]
    return np.asarray(around / 8 + field / 2)


def compare(
    session: Session, report: Report, name: str, most: float, *sides: tuple[Problem, Callable]
) -> None:
    """Each side is tuned on its own, and checked against NumPy."""
    recipes = [session.tune(problem)["recipe"] for problem, _ in sides]
    with session.setup(sides[0][0]) as first, session.setup(sides[1][0]) as second:
        contenders = []
        for setup, (problem, expect), recipe in zip((first, second), sides, recipes, strict=True):
            contender = setup.contender(problem.pattern, recipe)
            shape = contender.outputs[0].host_shape
            check([np.reshape(expect(setup.inputs["src"]), shape)], contender, tolerance=1e-3)
            contenders.append(contender)
        ours_ns, theirs_ns = race(*contenders)
    note = f"{against(ours_ns, theirs_ns)}; {describe(recipes[0])}"
    report.figure(name, ours_ns / theirs_ns, "x", at_most=session.by_device(most, None), note=note)


def border(session: Session, report: Report) -> None:
    clamped = problem_of(session, "heat", "f32")
    wrapped = dataclasses.replace(clamped, pattern="wrapped", manifest=FOLDER / "heat_wrapped.json")
    sides = (wrapped, lambda a: heat(a, "wrap")), (clamped, lambda a: heat(a, "edge"))
    compare(session, report, f"{clamped}: wrapped / clamped", 1.03, *sides)


def maximum(session: Session, report: Report) -> None:
    top, total = problem_of(session, "maximum", "f32"), problem_of(session, "total", "f32")
    sides = (top, np.max), (total, lambda a: a.sum(dtype="f8"))
    compare(session, report, f"{top}: maximum / sum", 1.05, *sides)


def histogram(session: Session, report: Report) -> None:
    """OpenCV's time is its two kernels' alone. Ours has the zeroing and the gaps too."""
    cv2, tap = load_opencv(session)
    tap.tap_take_previous.restype = ctypes.c_void_p
    problem = problem_of(session, "histogram", "u8")
    recipe = session.tune(problem)["recipe"]
    with session.setup(problem) as setup:
        ours = dataclasses.replace(setup.contender("the winner", recipe), commands=2)
        picture, counts = cv2.UMat(setup.inputs["src"]), cv2.UMat(np.zeros((256, 1), "f4"))

        def enqueue(kernel: int) -> ctypes.c_void_p:
            cv2.calcHist([picture], [0], None, [256], [0, 256], counts)
            launches = ctypes.c_uint()
            events = [tap.tap_take_previous(), tap.tap_take(ctypes.byref(launches))]
            if launches.value != 2:
                raise BenchError(f"OpenCV launched {launches.value} kernels, not 2")
            call("clReleaseEvent", ctypes.c_void_p(events[1 - kernel]))
            return ctypes.c_void_p(events[kernel])

        expected = np.bincount(setup.inputs["src"].ravel(), minlength=256)[:, None]
        check([expected], ours)
        theirs_ns = sum(
            race(Contender("count", lambda: enqueue(0)), Contender("merge", lambda: enqueue(1)))
        )
        (ours_ns,) = race(ours)
        if not np.array_equal(counts.get(), expected):
            raise BenchError("OpenCV's histogram is not NumPy's")
    note = f"{against(theirs_ns, ours_ns)}; {describe(recipe)}"
    target = session.by_device(1.0, None)
    report.figure(
        f"{problem}: OpenCV / winner", theirs_ns / ours_ns, "x", at_least=target, note=note
    )


def run(session: Session, report: Report) -> None:
    parts = {part.__name__: part for part in (border, maximum, histogram)}
    each(lambda name: parts[name](session, report), parts)
