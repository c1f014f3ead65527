"""One run's programs, daemons and tunes."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Daemon, VarlinkError

from . import BenchError, OutOfTime, T
from .library import Library, Setup
from .opencl import Queue
from .problem import Problem


def empty_caches(folder: Path) -> dict[str, str]:
    """An environment in which the drivers have compiled nothing yet."""
    cache = tempfile.mkdtemp(prefix="cache-", dir=folder)
    names = ("CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME")
    return {**os.environ, **dict.fromkeys(names, cache)}


def memory_mb(daemon: Daemon, field: str = "VmRSS") -> float:
    assert daemon.process
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


class Session:
    daemon: Daemon
    device: dict

    def __init__(self, roots: list[Path], folder: Path, smoke: bool) -> None:
        self.roots, self.folder, self.smoke = roots, folder, smoke
        self.effort = "quick" if smoke else "normal"
        self.deadline = float("inf")

    def find(self, name: str) -> Path:
        for root in self.roots:
            for path in sorted(root.rglob(name)):
                if path.is_file():
                    return path.resolve()
        places = " or ".join(map(str, self.roots))
        raise BenchError(f"{name} is not in {places}; build with -Dtests=true and pass --build")

    @contextlib.contextmanager
    def new_daemon(self, cold: bool = False, config: dict | None = None) -> Iterator[Daemon]:
        """A running daemon with an empty database and, if cold, empty compiler caches."""
        with tempfile.TemporaryDirectory(prefix="lt-bench-") as name:
            folder = Path(name)
            daemon = Daemon(folder, empty_caches(folder) if cold else os.environ, config=config)
            daemon.command[0] = self.find("layouttuned")
            try:
                yield daemon.start()
            finally:
                if daemon.process:
                    daemon.stop()

    @contextlib.contextmanager
    def serving(self, name: str) -> Iterator[None]:
        """Starts the daemon that sections share, and chooses the device."""
        with self.new_daemon() as self.daemon:
            devices = self.daemon.call("ListDevices")["devices"]
            matches = [device for device in devices if name.lower() in device["name"].lower()]
            if not matches:
                names = ", ".join(device["name"] for device in devices) or "none"
                raise BenchError(f"no device has '{name}' in its name; the devices are: {names}")
            self.device = matches[0]
            self.reference = {"id": self.device["id"]}
            self.gpu = self.device["kind"] == "gpu"
            yield

    def by_device(self, gpu: T, cpu: T) -> T:
        return gpu if self.gpu else cpu

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime("the section ran past --limit")

    def sized(self, problem: Problem) -> Problem:
        """The problem itself, or in a smoke run a tiny one with few candidates."""
        if not self.smoke:
            return problem
        shape = tuple((64 if axis < 2 else 4) - n % 2 for axis, n in enumerate(problem.shape))
        return dataclasses.replace(problem, shape=shape, storages=("buffer",), widths=(1, 4))

    def tune_on(self, daemon: Daemon, problem: Problem, effort: str | None = None) -> dict:
        """The stored result, with the `seconds` that the caller waited for it."""
        self.check_time()
        about = {"problem": problem.to_json(), "device": self.reference}
        workloads = [problem.workload()] if problem.kernel else None
        start = time.monotonic()
        try:
            with daemon.connect() as client:
                client.socket.settimeout(None)
                client.call("Tune", **about, workloads=workloads, effort=effort or self.effort)
        except VarlinkError as error:
            raise BenchError(f"tuning: {error}") from error
        seconds = time.monotonic() - start
        return {**daemon.call("GetResult", **about)["result"], "seconds": seconds}

    def tune(self, problem: Problem, cold: bool = False) -> dict:
        """Each problem is tuned once a run. A cold tune has a new daemon to itself."""
        path = self.folder / hashlib.sha256(repr(problem).encode()).hexdigest()
        result: dict = json.loads(path.read_text()) if path.exists() else {}
        if not result or (cold and not result["cold"]):
            with self.new_daemon(cold) if cold else contextlib.nullcontext(self.daemon) as daemon:
                result = {**self.tune_on(daemon, problem), "cold": cold}
            path.write_text(json.dumps(result))
        return result

    @functools.cached_property
    def queue(self) -> Queue:
        """Only a section's process may ask for it: a driver does not survive a fork."""
        return Queue(self.device["name"])

    def setup(self, problem: Problem, queue: Queue | None = None) -> Setup:
        self.check_time()
        return Setup(Library(self.find("liblayouttune.so*")), queue or self.queue, problem)
