"""Connect, query and close, against a bare echo of the same message."""

import dataclasses
import subprocess

from rig.problem import Problem
from rig.report import Report, against
from rig.round_trip import LIBRARY, round_trips
from rig.session import Session


def run(session: Session, report: Report) -> None:
    problem = session.sized(Problem("map", "f32", 1, (640, 480)))
    session.tune_on(session.daemon, problem)
    count = 50 if session.smoke else 5000
    resized = [dataclasses.replace(problem, shape=(700 + i, 481)) for i in range(count)]
    cases = [
        ("one query repeated (reply cache)", [problem] * count, "measured"),
        ("a new size each time", resized, "estimated"),
    ]
    echo = session.folder / "echo"
    command = [str(session.find("bench-round-trip")), "--echo", str(echo)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline(), "the echo did not start"
            for name, problems, source in cases:
                sides = (session.daemon.socket, problems, source), (echo, problems, None)
                query_ns, echo_ns = round_trips(session, *sides)
                note = against(query_ns, echo_ns)
                ratio = query_ns / echo_ns
                report.figure(f"query / echo, {name}", ratio, "x", at_most=2.5, note=note)
                sides = (LIBRARY, problems, source), (echo, problems, None)
                query_ns, echo_ns = round_trips(session, *sides)
                note = against(query_ns, echo_ns)
                report.figure(f"ltune_query / echo, {name}", query_ns / echo_ns, "x", note=note)
        finally:
            server.terminate()
