"""What `tunectl run` costs a program that has nothing tuned, and one whose cache is warm."""

import re
from pathlib import Path
from statistics import median

from rig import BenchError
from rig.ordinary import execute, run_once, tuning_flags
from rig.report import Report, against
from rig.session import Session


def launch_report(session: Session, report: Report, under: list[str]) -> None:
    program = [str(session.find("bench-empty-launch")), "50", "9" if session.smoke else "2001"]
    output = execute([*under, *program, session.device["name"]], session.daemon.env).stdout
    turns = [[*map(float, line.split())] for line in re.findall(r"turn: (.*)", output)]
    for name, at, target in ("enqueueing it", 0, None), ("an empty launch", 2, 1.05):
        layered, direct = (median(turn[at + side] for turn in turns) for side in (0, 1))
        ratio = median(turn[at] / turn[at + 1] for turn in turns)
        note = f"{layered:.0f} ns / {direct:.0f} ns"
        report.figure(f"{name}: layer / driver alone", ratio, "x", at_most=target, note=note)


def start_report(session: Session, report: Report, under: list[str]) -> None:
    program = [str(session.find("bench-empty-launch")), "1", "1", session.device["name"]]
    times: list[list[float]] = [[], []]
    for turn in range(3 if session.smoke else 41):
        for side in (0, 1) if turn % 2 else (1, 0):
            _, taken = run_once([*under * side, *program], session.daemon.env)
            times[side].append(taken["process"])
    plain, layered = map(median, times)
    added_ms = (layered - plain) / 1e6
    report.figure("added to start-up", added_ms, "ms", at_most=20, note=against(layered, plain))


def started_programs(command: list[str], env: dict, folder: Path) -> set[str]:
    """The dynamic linker writes a file for each process."""
    folder.mkdir()
    execute(command, {**env, "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(folder / "log")})
    logs = "".join(path.read_text(errors="replace") for path in folder.iterdir())
    return set(re.findall(r"initialize program: (.*)", logs)) - set(command)


def processes_report(session: Session, report: Report, under: list[str]) -> None:
    size = "256" if session.smoke else session.by_device("4096", "1024")
    program = [str(session.find("programs/columns")), size, "20", session.device["name"]]
    with session.new_daemon(cold=True) as daemon:
        execute([*under[:-1], "--tune", *tuning_flags(session), "--", *program], daemon.env)
        summary = execute([*under, *program], daemon.env).stderr
        if "layouttune: 0 of" in summary and not session.smoke:
            raise BenchError(f"nothing was tuned: {summary}")
        started = started_programs([*under, *program], daemon.env, daemon.folder / "linker")
    note = " ".join(started)
    report.figure("programs started with a warm cache", len(started), "", at_most=0, note=note)


def run(session: Session, report: Report) -> None:
    under = [str(session.find("tunectl")), "run", "--"]
    launch_report(session, report, under)
    start_report(session, report, under)
    processes_report(session, report, under)
