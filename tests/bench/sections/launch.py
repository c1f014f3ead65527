"""The host's time in a launch through the library, over the bare OpenCL calls: launch.c."""

import json
import subprocess

from rig import BenchError
from rig.report import Report
from rig.session import Session


def run(session: Session, report: Report) -> None:
    command = [str(session.find("bench-launch")), session.device["name"]]
    done = subprocess.run(command + ["--smoke"] * session.smoke, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise BenchError(f"bench-launch ended with {done.returncode}")
    for case in (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")):
        ours, bare = case["libraryNs"], case["bareNs"]
        name, note = f"library / bare: {case['name']}", f"{ours} ns / {bare} ns"
        report.figure(name, ours / bare, "x", at_most=session.by_device(1.2, None), note=note)
