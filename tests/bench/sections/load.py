"""1,000 connections from five users make a million queries while the daemon tunes."""

import dataclasses
import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

from harness import Client, Daemon
from rig import BenchError
from rig.problem import Problem
from rig.report import Report
from rig.round_trip import query_text
from rig.session import Session, memory_mb

USERS = range(60001, 60006)
CONNECTIONS_PER_USER = 200
PATIENCE_SECONDS = 600


def ask(
    user: int, path: Path, queries: list[bytes], rounds: int, connected: Barrier, answered: Any
) -> None:
    """Every connection has one query in flight at a time."""
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    try:
        sockets = [Client(path).socket for _ in range(CONNECTIONS_PER_USER)]
    finally:
        connected.wait(PATIENCE_SECONDS)
    for done in range(rounds):
        for index, connection in enumerate(sockets):
            connection.sendall(queries[(done * len(sockets) + index) % len(queries)])
        good = 0
        for connection in sockets:
            reply = connection.recv(1 << 16)
            while reply and not reply.endswith(b"\0") and (more := connection.recv(1 << 16)):
                reply += more
            good += reply.endswith(b"\0") and b'"layout"' in reply and b'"error"' not in reply
        with answered.get_lock():
            answered.value += good


def keep_tuning(session: Session, daemon: Daemon, problem: Problem, stop: threading.Event) -> str:
    """On a CPU device the queries compete with the kernels, so a tune may be put off as busy."""
    finished = put_off = 0
    while not stop.is_set():
        try:
            session.tune_on(daemon, problem)
            finished += 1
        except BenchError as error:
            if getattr(error.__cause__, "name", None) != "DeviceBusy":
                raise
            put_off += 1
    return f"{finished} tunes finished and {put_off} put off meanwhile"


def run(session: Session, report: Report) -> None:
    if os.geteuid() != 0:
        raise BenchError("only root can connect as several users")
    problem = session.sized(Problem("stencil", "f32", 1, (1920, 1080)))
    # Half are measured. The rest are more sizes than a cache of replies would hold.
    sizes = [shape for i in range(10_007) for shape in (problem.shape, (100 + i, 1081))]
    problems = (dataclasses.replace(problem, shape=shape) for shape in sizes)
    queries = [query_text(session, asked).encode() + b"\0" for asked in problems]
    rounds = 10 if session.smoke else 1000
    total = rounds * len(USERS) * CONNECTIONS_PER_USER
    context = multiprocessing.get_context("fork")
    connected, answered = context.Barrier(len(USERS) + 1), context.Value("q", 0)
    stop, resident = threading.Event(), []
    with session.new_daemon() as daemon, ThreadPoolExecutor(1) as pool:
        daemon.folder.chmod(0o711)
        session.tune_on(daemon, problem)
        shared = (daemon.socket, queries, rounds, connected, answered)
        users = [context.Process(target=ask, args=(user, *shared), daemon=True) for user in USERS]
        for user in users:
            user.start()
        try:
            tunes = pool.submit(keep_tuning, session, daemon, problem, stop)
            connected.wait(PATIENCE_SECONDS)
            start = time.monotonic()
            while any(user.is_alive() for user in users):
                session.check_time()
                resident.append(memory_mb(daemon))
                time.sleep(0.02)
            seconds = time.monotonic() - start
        finally:
            stop.set()
        note, peak = tunes.result(), memory_mb(daemon, "VmHWM")
    errors = total - answered.value
    report.figure(f"errors in {total:,} queries", errors, "", at_most=0, note=note)
    report.figure("queries a second", total / seconds, "")
    report.figure("the daemon's peak memory", peak, "MB", at_most=64)
    half = (len(resident) + 1) // 2
    growth = max(resident[-half:]) - max(resident[:half])
    report.figure("its growth from the first half to the second", growth, "MB", at_most=1)
