"""Times queries from C, each on a connection of its own."""

import json
import statistics
import subprocess
from pathlib import Path

from harness import INTERFACE

from . import BenchError
from .problem import Problem
from .session import Session


def query_text(session: Session, problem: Problem) -> str:
    """As the library asks: by the device's model and driver."""
    device = {key: session.device[key] for key in ("model", "driver")}
    parameters = {"problem": problem.to_json(), "device": device}
    call = {"method": f"{INTERFACE}.Query", "parameters": parameters}
    return json.dumps(call, separators=(",", ":"))


def round_trips(session: Session, *sides: tuple[Path, list[Problem], str | None]) -> list[float]:
    """Each side's median ns. A side is a socket, its problems and the `source` it must answer."""
    columns = [[f"{path}\t{query_text(session, p)}\n" for p in asked] for path, asked, _ in sides]
    lines = "".join(line for turn in zip(*columns, strict=True) for line in turn)
    program = session.find("bench-round-trip")
    output = subprocess.check_output([program], input=lines, text=True).splitlines()
    medians = []
    for index, (_, _, source) in enumerate(sides):
        rows = [line.split("\t", 1) for line in output[index :: len(sides)]]
        for _, reply in rows:
            if json.loads(reply)["parameters"].get("source") != source:
                raise BenchError(f"a reply is not {source}: {reply}")
        medians.append(statistics.median(float(ns) for ns, _ in rows))
    return medians
