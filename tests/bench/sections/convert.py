"""Conversion between layouts against the ceiling, and upload against a plain write: convert.c."""

import json
import subprocess

from rig import BenchError
from rig.report import Report
from rig.session import Session


def run(session: Session, report: Report) -> None:
    command = [str(session.find("bench-convert")), session.device["name"]]
    command += ["--smoke"] if session.smoke else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        for figure in (json.loads(line) for line in program.stdout or () if line.startswith("{")):
            bounds = {"at_least": figure.get("atLeast"), "at_most": figure.get("atMost")}
            unit = figure["unit"].removeprefix("x ").removeprefix("of ")
            report.figure(figure["name"], figure["value"], "x", note=f"of {unit}", **bounds)
    if program.returncode:
        raise BenchError(f"bench-convert ended with {program.returncode}")
