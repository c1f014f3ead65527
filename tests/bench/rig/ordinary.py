"""Tunes an unedited program from a cold start, and runs it with and without its winners."""

import dataclasses
import json
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median

from harness import Daemon

from . import BenchError
from .report import Report, against
from .session import Session

LEAST_TURNS, MOST_TURNS, SECONDS_FOR_TURNS = 3, 15, 5


@dataclasses.dataclass
class Program:
    """It prints a checksum, and may print `wall: T ms` and `device time: T ms` of its main loop."""

    name: str
    command: list[str]
    env: dict[str, str] = dataclasses.field(default_factory=dict)
    recorded: list[str] | None = None  # a shorter run to tune on

    def __str__(self) -> str:
        return self.name


@dataclasses.dataclass
class Outcome:
    kernel_gain: float
    tuning_seconds: list[float]
    gains: dict[str, float]  # by clock: "process", and those that the program prints


def execute(command: Sequence[str | Path], env: dict) -> subprocess.CompletedProcess:
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise BenchError(f"status {done.returncode}: {done.stderr.strip()[-600:]}")
    return done


def run_once(command: Sequence[str | Path], env: dict) -> tuple[list[str], dict[str, float]]:
    """Its checksums, and its times in ns."""
    start = time.monotonic_ns()
    output = execute(command, env).stdout
    times = {"process": float(time.monotonic_ns() - start)}
    for clock, ms in re.findall(r"^(wall|device time): ([\d.]+) ms", output, re.MULTILINE):
        times[clock] = float(ms) * 1e6
    return re.findall(r"^(?:checksum: |CRC=)(\w+)", output, re.MULTILINE), times


def describe(kernel: dict) -> str:
    if "recipe" not in kernel:
        return f"left alone: {kernel['reason']}"
    recipe = {key: value for key, value in kernel["recipe"].items() if key != "constants"}
    recipe["layouts"] = ["/".join(map(str, each.values())) for each in recipe.get("layouts", [])]
    return re.sub(r'["{} ]|:? true', "", json.dumps(recipe))


def tuning_flags(session: Session) -> list[str]:
    return ["--effort", session.effort, "--accept-noisy"]


def kernels_report(report: Report, name: str, daemon: Daemon) -> Outcome:
    """The gain is in the time of all launches together, by the finals' fresh race with plain."""
    page = daemon.call("ListKernels", full=True)
    kernels = page["kernels"]
    while page.get("next"):
        page = daemon.call("ListKernels", full=True, after=page["next"])
        kernels += page["kernels"]
    if folder := os.environ.get("LAYOUTTUNE_BENCH_RESULTS"):
        Path(folder, f"{name}.json").write_text(json.dumps(kernels))
    if not kernels:
        raise BenchError("it launched no kernel")
    after = before = 0.0
    for kernel in sorted(kernels, key=lambda each: -each["sharePermille"]):
        timing = kernel.get("timing", {"timeNs": 1, "plainNs": 1})
        before += kernel["sharePermille"]
        after += kernel["sharePermille"] * timing["timeNs"] / timing["plainNs"]
        print(
            f"    {kernel['name']} ({kernel['sharePermille'] / 10:.0f}%):",
            f"{against(timing['plainNs'], timing['timeNs'])};",
            f"{len(kernel['candidates'])} candidates in {kernel['tuningMs'] / 1e3:.1f} s;",
            describe(kernel),
        )
    seconds = [kernel["tuningMs"] / 1e3 for kernel in kernels if kernel["candidates"]]
    return Outcome(report.figure(f"{name}: kernel time", before / after, "x"), seconds, {})


def whole_report(
    session: Session, report: Report, program: Program, env: dict, expected: list[str]
) -> dict[str, float]:
    sides = [program.command, [str(session.find("tunectl")), "run", "--", *program.command]]
    times: list[list[dict[str, float]]] = [[], []]
    deadline = time.monotonic() + SECONDS_FOR_TURNS
    for turn in range(1 if session.smoke else MOST_TURNS):
        if turn >= LEAST_TURNS and time.monotonic() > deadline:
            break
        for side in (0, 1) if turn % 2 else (1, 0):
            checksums, taken = run_once(sides[side], env)
            expected = expected or checksums
            if not checksums or checksums != expected:
                raise BenchError(f"its output differs: {checksums} and {expected}")
            times[side].append(taken)
    gains = {}
    for clock in times[0][0]:
        plain, tuned = (median(each[clock] for each in side) for side in times)
        label = f"{program}: {'whole process' if clock == 'process' else f'main loop, {clock}'}"
        gains[clock] = report.figure(label, plain / tuned, "x", note=against(plain, tuned))
    return gains


def measure(session: Session, report: Report, program: Program) -> Outcome:
    session.check_time()
    with session.new_daemon(cold=True) as daemon:
        env = {**daemon.env, **program.env}
        tune = [session.find("tunectl"), "run", "--tune", *tuning_flags(session), "--"]
        expected, _ = run_once([*tune, *(program.recorded or program.command)], env)
        outcome = kernels_report(report, program.name, daemon)
        outcome.gains = whole_report(
            session, report, program, env, [] if program.recorded else expected
        )
    return outcome


def summarise(
    session: Session, report: Report, outcomes: list[Outcome], kernels: float, whole: float | None
) -> None:
    """The targets are for kernel time, and for the device's or else the host's clock."""
    mean = geometric_mean(outcome.kernel_gain for outcome in outcomes)
    report.figure("kernel time, geometric mean", mean, "x", at_least=kernels)
    seconds = median(each for outcome in outcomes for each in outcome.tuning_seconds)
    report.figure("tuning a kernel, median", seconds, "s", at_most=session.by_device(3, 15))
    clocks = list(outcomes[0].gains)
    for clock in clocks:
        judged = clock == (clocks[-1] if session.gpu else clocks[:2][-1])
        gains = [outcome.gains[clock] for outcome in outcomes]
        label = "whole process" if clock == "process" else f"main loop, {clock}"
        report.figure(
            f"{label}, geometric mean",
            geometric_mean(gains),
            "x",
            at_least=whole if judged else None,
        )
        report.figure(
            f"{label}, worst: tuned / plain",
            1 / min(gains),
            "x",
            at_most=session.by_device(1.02, 1.05) if judged else None,
        )
