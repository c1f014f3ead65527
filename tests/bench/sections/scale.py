"""A query with 100,000 stored problems against one with 100. No query is asked twice."""

import dataclasses
import math
import random
import time

from harness import Daemon
from rig import BenchError
from rig.problem import Problem
from rig.report import Report, against
from rig.round_trip import round_trips
from rig.session import Session, memory_mb

FEW = 100
RECORDS_PER_CALL = 400


def grid(template: Problem, count: int) -> list[Problem]:
    """All of one pattern and type, which is the worst case for finding the nearest."""
    side = math.isqrt(count)
    shapes = ((64 + 8 * (i % side), 64 + 8 * (i // side)) for i in range(count))
    return [dataclasses.replace(template, shape=shape) for shape in shapes]


def exported(daemon: Daemon) -> list[dict]:
    page = daemon.call("Export")
    records = list(page["records"])
    while page.get("next"):
        page = daemon.call("Export", after=page["next"])
        records += page["records"]
    return records


def fill(daemon: Daemon, export: list[dict], problems: list[Problem]) -> None:
    """Imports one real result under each problem's shape."""
    result = next(record["result"] for record in export if "result" in record)
    result = {key: value for key, value in result.items() if key not in ("candidates", "options")}
    records = [
        {"result": {**result, "problem": {**result["problem"], "shape": p.shape}}} for p in problems
    ]
    with daemon.connect() as client:
        client.call("Import", records=export[:1])
        for start in range(0, len(records), RECORDS_PER_CALL):
            client.call("Import", records=records[start : start + RECORDS_PER_CALL])
        added = client.call("Import", records=export[-1:], commit=True)["added"]
    if added != len(problems):
        raise BenchError(f"{added} of {len(problems)} results were imported")


def run(session: Session, report: Report) -> None:
    template = session.sized(Problem("map", "f32", 1, (640, 480)))
    with session.new_daemon() as daemon:
        session.tune_on(daemon, template)
        export = exported(daemon)
    few, many = grid(template, FEW), grid(template, 1000 if session.smoke else 100_000)
    chooser = random.Random(1)
    with session.new_daemon() as small, session.new_daemon() as large:
        fill(small, export, few)
        start = time.monotonic()
        fill(large, export, many)
        report.figure(f"importing {len(many):,} results", time.monotonic() - start, "s")
        report.figure("the daemon's peak memory", memory_mb(large, "VmHWM"), "MB", at_most=64)
        for source, offset in (("estimated", 3), ("measured", 0)):
            sides = []
            for daemon, stored in ((large, many), (small, few)):
                shapes = [(p.shape[0] + offset, p.shape[1]) for p in chooser.sample(stored, FEW)]
                asked = [dataclasses.replace(template, shape=shape) for shape in shapes]
                sides.append((daemon.socket, asked, source))
            many_ns, few_ns = round_trips(session, *sides)
            name = f"{source} query, {len(many):,} / {FEW} stored"
            report.figure(name, many_ns / few_ns, "x", at_most=1.5, note=against(many_ns, few_ns))
