"""Whatever fails and whenever, the daemon keeps what it acknowledged and stores nothing wrong.

LAYOUTTUNE_FAILED_CALLS (a number, or "all") and LAYOUTTUNE_KILLS make the loops longer."""

import contextlib
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
from fakes import IMPATIENT, launches, refusal, rule
from harness import VarlinkError, problem, wait_until

CL_OUT_OF_RESOURCES = -5
FAILED_CALLS = os.environ.get("LAYOUTTUNE_FAILED_CALLS", "30")
KILLS = int(os.environ.get("LAYOUTTUNE_KILLS", "20"))


def calls_to_fail(calls, rng):
    """Positions in `calls`: all, or a sample that has each function at least once."""
    positions = list(range(len(calls)))
    if FAILED_CALLS == "all":
        return positions
    rng.shuffle(positions)
    each = {calls[n]: n for n in positions}
    return sorted({*each.values(), *positions[: max(0, int(FAILED_CALLS) - len(each))]})


# The long loop comes in parts, so that cores can share it.
PARTS = 4 if "LAYOUTTUNE_FAILED_CALLS" in os.environ else 1


@pytest.mark.parametrize("part", range(PARTS))
def test_failing_the_nth_call_never_stores_a_wrong_winner(faults, daemon, part):
    # The wrong candidate is the fastest, so it wins if a failure ever lets it past the check.
    liar = rule("lie", launches(width=4), {"ns": 250_000, "spoil": True})
    small = problem()
    faults.set(liar)
    daemon.tune(small)
    wait_until(lambda: not daemon.workers())
    faults.set(liar, rule("call", {}))
    daemon.tune(small)
    calls = [facts["call"] for facts in faults.fired("call")]
    assert faults.fired("lie")

    def tune_failing(n):
        wait_until(lambda: not daemon.workers())
        faults.set(liar, rule("nth", {}, {"error": CL_OUT_OF_RESOURCES}, after=n, times=1))
        try:
            daemon.tune(small)
        except VarlinkError as error:
            assert error.message and "crash" not in error.message, (n, calls[n])
        answer = daemon.query(small)
        found = answer["source"], answer["layout"]["vectorWidth"], answer["timing"]["timeNs"]
        assert found == ("measured", 1, 1_000_000), (n, calls[n])
        return faults.fired("nth")

    # A search that a busy machine cuts short makes fewer calls, and may not reach the last few.
    positions = calls_to_fail(calls, random.Random(1))[part::PARTS]
    missed = [n for n in positions if not tune_failing(n)]
    assert len(missed) <= len(positions) // 4, missed
    print(f"failed {len(positions) - len(missed)} of {len(calls)} calls")
    assert "crashed" not in daemon.log()


def processes_of(daemon):
    """Those that inherited its socket's name, which orphans still have."""
    mark = f"LAYOUTTUNE_SOCKET={daemon.socket}\0".encode()
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in environment.read_bytes():
                found.append(environment.parent.name)
    return found


def test_kills_lose_no_acknowledged_result_and_leave_no_worker(faults, daemon):
    def nth(n):
        return problem(shape=[64, 16 + n], vectorWidths=[1])

    daemon.tune(nth(0))
    started = time.monotonic()
    daemon.tune(nth(1))
    one_tune = time.monotonic() - started
    acknowledged = [nth(0), nth(1)]
    rng = random.Random(2)

    for _ in range(KILLS):
        killer = threading.Timer(rng.uniform(0, 2.5 * one_tune), daemon.process.kill)
        killer.start()
        with pytest.raises((EOFError, ConnectionError)):
            while True:
                daemon.tune(nth(len(acknowledged)))
                acknowledged.append(nth(len(acknowledged)))
        killer.join()
        assert daemon.wait() == -9
        wait_until(lambda: not processes_of(daemon), timeout=10)

        daemon.start()
        assert all(daemon.query(each)["source"] == "measured" for each in acknowledged)
        assert not daemon.call("GetStatus").get("storeError")

    assert len(acknowledged) > 2
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_worker_stuck_in_its_driver_dies_with_the_daemon(faults, daemon):
    faults.set(rule("hang", launches(), {"hang": True}))
    daemon.call("Tune", problem=problem(), background=True)
    wait_until(lambda: faults.fired("hang"))

    assert len(processes_of(daemon)) == 2
    daemon.kill()
    wait_until(lambda: not processes_of(daemon), timeout=10)


def test_a_suspended_daemon_blames_no_candidate(faults, make_daemon):
    faults.set(rule("launch", launches()))
    daemon = make_daemon(config=IMPATIENT)
    with daemon.connect() as client:
        client.send("Tune", {"problem": problem(), "effort": "quick"})
        wait_until(lambda: faults.fired("launch"))
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(IMPATIENT["workerSilenceMs"] / 1000 + 1.5)
        daemon.process.send_signal(signal.SIGCONT)
        assert next(client.replies())["answer"]["source"] == "measured"
    assert "hung" not in daemon.log()


@pytest.fixture
def small_disk(folder):
    """The daemon's folder as a file system of its own."""
    path = folder / "disk"
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs needs root")
    yield path
    subprocess.run(["umount", path], check=True)


def test_a_full_disk_fails_tuning_by_path_and_leaves_queries_alone(small_disk, faults, make_daemon):
    database = small_disk / "results.db"
    daemon = make_daemon("--database", database)
    kept, new = problem(vectorWidths=[1]), problem(shape=[64, 17], vectorWidths=[1])
    measured = daemon.tune(kept)

    filler = small_disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(2 << 20))
    error = refusal(daemon.tune, new)
    assert error.name == "StoreFailed" and str(database) in error.message
    assert daemon.query(kept) == measured

    daemon.stop()
    with contextlib.suppress(OSError), filler.open("ab") as more:
        more.write(bytes(2 << 20))
    assert daemon.start().query(kept) == measured

    filler.unlink()
    assert daemon.tune(new)["source"] == "measured"


def test_a_read_only_store_answers_queries_and_launches_nothing(small_disk, faults, make_daemon):
    database = small_disk / "results.db"
    daemon = make_daemon("--database", database)
    kept = problem(vectorWidths=[1])
    measured = daemon.tune(kept)
    daemon.stop()
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)

    faults.set(rule("launch", launches()))
    assert daemon.start().query(kept) == measured
    error = refusal(daemon.tune, kept)
    assert error.name == "StoreFailed" and str(database) in error.message
    assert not faults.fired("launch")
