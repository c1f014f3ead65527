"""OpenCV's OpenCL calls on UMat against winners that do the same work.

OpenCV loads OpenCL through opencv_tap.c, which hands over the event of each kernel. That proves
that a call ran on the device, and puts both sides on the event clock.
"""

import ctypes
import importlib
import os
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

import numpy as np
from rig import KERNELS, BenchError, each
from rig.problem import Problem
from rig.report import Report, against, describe
from rig.session import Session
from rig.timing import Contender, race

# OpenCV rounds a rotation's positions more coarsely, which moves a few to the next pixel.
ROTATION_MISMATCH = 0.01


def load_opencv(session: Session) -> tuple[Any, ctypes.CDLL]:
    path = str(session.find("libbench-opencv-tap.so"))
    os.environ["OPENCV_OPENCL_RUNTIME"] = path
    kind = session.by_device("GPU", "CPU")
    os.environ["OPENCV_OPENCL_DEVICE"] = f":{kind}:{session.device['name']}"
    os.environ["OPENCV_OPENCL_CACHE_ENABLE"] = "0"
    try:
        cv2 = importlib.import_module("cv2")
    except ImportError as error:
        raise BenchError(f"{error}; install opencv-python-headless") from error
    if not cv2.ocl.useOpenCL() or session.device["name"] not in cv2.ocl.Device_getDefault().name():
        raise BenchError("OpenCV does not use this device")
    print(f"  OpenCV {cv2.__version__}")
    tap = ctypes.CDLL(path)
    tap.tap_take.restype = ctypes.c_void_p
    return cv2, tap


def rotation(width: int, height: int) -> np.ndarray:
    """The positions of rotate.cl. It rounds down, where OpenCV rounds to the nearest."""
    turn = np.array([[56756, -32768], [32768, 56756]]) / 65536
    centre = np.array([width // 2, height // 2])
    return np.column_stack([turn, centre - turn @ centre - 0.5 + 2**-12])


def operations(cv2: Any, shape: tuple[int, ...]) -> dict[str, Callable]:
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    turn = rotation(*shape)
    return {
        "add": lambda a, b, dst: cv2.add(a, b, dst),
        "swap": lambda a, dst: cv2.cvtColor(a, cv2.COLOR_RGB2BGR, dst),
        "channel": lambda a, dst: cv2.extractChannel(a, 0, dst),
        "transpose": lambda a, dst: cv2.transpose(a, dst),
        "rotate": lambda a, dst: cv2.warpAffine(a, turn, shape, dst, flags, cv2.BORDER_CONSTANT),
    }


def measure(session: Session, report: Report, problem: Problem, cv2: Any, tap: Any) -> float:
    recipe = session.tune(problem)["recipe"]
    operation = operations(cv2, problem.shape)[problem.pattern]
    with session.setup(problem) as setup:
        ours = setup.contender("the winner", recipe)
        (expected,) = ours.results()
        arguments = [cv2.UMat(data) for data in (*setup.inputs.values(), np.zeros_like(expected))]

        def enqueue() -> ctypes.c_void_p:
            operation(*arguments)
            launches = ctypes.c_uint()
            event = ctypes.c_void_p(tap.tap_take(ctypes.byref(launches)))
            if launches.value != 1:
                raise BenchError(f"OpenCV launched {launches.value} kernels, not 1")
            return event

        theirs_ns, ours_ns = race(Contender("OpenCV", enqueue), ours)
        differing = np.mean(arguments[-1].get().reshape(expected.shape) != expected)
    if differing > (ROTATION_MISMATCH if problem.pattern == "rotate" else 0):
        raise BenchError(f"{differing:.2%} of OpenCV's elements differ from ours")
    note = f"{against(theirs_ns, ours_ns)}; {describe(recipe)}"
    return report.figure(f"{problem}: OpenCV / winner", theirs_ns / ours_ns, "x", note=note)


def run(session: Session, report: Report) -> None:
    cv2, tap = load_opencv(session)
    shape = session.by_device((7680, 4320), (3840, 2160))
    own = ("add", "swap", "rotate")
    problems = [Problem(name, "u8", 3, shape, KERNELS / f"{name}.cl") for name in own]
    problems += [Problem(name, "u8", 3, shape) for name in ("channel", "transpose")]
    mean = geometric_mean(
        each(lambda p: measure(session, report, session.sized(p), cv2, tap), problems)
    )
    report.figure("geometric mean", mean, "x", at_least=session.by_device(1.7, None))
