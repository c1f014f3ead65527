"""Times queries from C, each on a connection of its own."""

import json
import os
import statistics
import subprocess
from pathlib import Path

from harness import INTERFACE

from . import BenchError
from .problem import Problem
from .session import Session

# Calls in a row to one side, so that each side pays for its own clean-up after a call.
TURN = 20

# In place of a socket: ltune_query(), which asks the session's daemon.
LIBRARY = Path("library")


def query_text(session: Session, problem: Problem) -> str:
    """By the device's model and driver, as the library asks, but for the whole reply."""
    device = {key: session.device[key] for key in ("model", "driver")}
    parameters = {"problem": problem.to_json(), "device": device}
    call = {"method": f"{INTERFACE}.Query", "parameters": parameters}
    return json.dumps(call, separators=(",", ":"))


def round_trips(session: Session, *sides: tuple[Path, list[Problem], str | None]) -> list[float]:
    """Each side's median ns. A side is a socket, its problems and the `source` it must answer."""
    calls = [
        (side, f"{path}\t{query_text(session, problem)}\n")
        for start in range(0, len(sides[0][1]), TURN)
        for side, (path, problems, _) in enumerate(sides)
        for problem in problems[start : start + TURN]
    ]
    # Files, so that this process sleeps while they run.
    requests, replies = session.folder / "requests", session.folder / "replies"
    requests.write_text("".join(line for _, line in calls))
    env = {
        **os.environ,
        "LAYOUTTUNE_SOCKET": str(session.daemon.socket),
        "LAYOUTTUNE_TEST_DEVICE": session.device["name"],
    }
    with requests.open() as stdin, replies.open("w") as stdout:
        program = session.find("bench-round-trip")
        subprocess.run([program], stdin=stdin, stdout=stdout, env=env, check=True)
    lines = [line for line in replies.read_text().splitlines() if "\t" in line]
    times: list[list[int]] = [[] for _ in sides]
    for (side, _), line in zip(calls, lines, strict=True):
        ns, reply = line.split("\t", 1)
        if json.loads(reply)["parameters"].get("source") != sides[side][2]:
            raise BenchError(f"a reply is not {sides[side][2]}: {reply}")
        times[side].append(int(ns))
    return [statistics.median(samples) for samples in times]
