"""OpenCV's own kernels under `tunectl run`, one call to a program."""

import sys

from rig import REPO, each
from rig.ordinary import Program, measure, summarise
from rig.report import Report
from rig.session import Session

CALLS = ["add", "blend", "grey", "hsv", "channel", "flip", "transpose", "resize", "rotate"]
CALLS += ["threshold", "gaussian", "sobel", "filter", "erode", "median", "magnitude"]


def program(session: Session, name: str) -> Program:
    sizes = session.by_device((7680, 4320, 300), (1920, 1080, 50))
    script = REPO / "tests/bench/programs/opencv_call.py"
    numbers = map(str, (128, 96, 2) if session.smoke else sizes)
    device = f":{session.by_device('GPU', 'CPU')}:{session.device['name']}"
    # By default it opens libOpenCL.so, which may be another loader than the daemon's.
    env = {"OPENCV_OPENCL_DEVICE": device, "OPENCV_OPENCL_RUNTIME": "libOpenCL.so.1"}
    return Program(name, [sys.executable, str(script), name, *numbers], env)


def run(session: Session, report: Report) -> None:
    outcomes = each(lambda name: measure(session, report, program(session, name)), CALLS)
    summarise(session, report, outcomes, session.by_device(1.18, 1.5), session.by_device(1.15, 1.4))
