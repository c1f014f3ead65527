"""Wrong clocks, refusals, locks, crashes and callers who leave: what the store keeps of each."""

import contextlib
import os
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from fakes import array_of, candidates, launches, refusal, rule
from harness import DAEMON, problem, wait_until
from records import END, HEADER, PICTURE, kernel_maker, lines, load, maker, pages

STUCK = rule("stuck", {"call": "clCreateBuffer"}, {"hang": True})
YEAR = 365 * 86400
NOBODY = 65534


def workload(name, value="lt_read(a, 0)"):
    return {
        "name": name,
        "source": f"LT_KERNEL(k, LT_IN(a), LT_OUT(b)) {{ lt_write(b, 0, {value}); }}",
    }


def submitted(daemon):
    return [
        each["name"] for each in daemon.call("ListWorkloads")["workloads"] if not each["builtin"]
    ]


@pytest.mark.parametrize("ahead", [10 * YEAR, 120])
def test_a_result_from_the_future_never_outranks_a_fresh_one(folder, faults, make_daemon, ahead):
    asked = problem(vectorWidths=[1])
    daemon = make_daemon(config={"dropInFolder": str(folder)})
    plain = maker(daemon)()["result"]["plainRecipe"]
    future = maker(daemon)(problem=asked, recipe=plain, tunedAtUnixSeconds=int(time.time()) + ahead)
    (folder / "future.jsonl").write_text(lines(HEADER, future, END))
    assert daemon.restart().query(asked)["timing"]["timeNs"] == 1000

    fresh = daemon.tune(asked)
    assert fresh["timing"]["timeNs"] == 1_000_000
    assert load(daemon, future)["unchanged"] == 1
    assert daemon.restart().query(asked) == fresh


def test_no_kind_of_record_from_the_future_outranks_one_of_today(daemon):
    now = int(time.time())
    make, make_kernel = maker(daemon), kernel_maker(daemon)
    origin = {k: make()["result"][k] for k in ("model", "driver", "deviceName", "driverVersion")}

    def records(date):
        probe = {"probe": {**origin, "probedAtUnixSeconds": date, "curves": []}}
        return make(tunedAtUnixSeconds=date), make_kernel(tunedAtUnixSeconds=date), probe

    assert load(daemon, *records(now + YEAR))["added"] == 3
    assert load(daemon, *records(now))["replaced"] == 3
    assert load(daemon, *records(now + YEAR))["unchanged"] == 3

    # Of two earlier drivers' results, the one with a true date answers.
    other = {**PICTURE, "shape": [64, 64]}
    load(
        daemon,
        make("planar", other, driver="1" * 16, tunedAtUnixSeconds=now),
        make("padded", other, driver="2" * 16, tunedAtUnixSeconds=now + YEAR),
    )
    assert daemon.query(other)["layout"]["order"] == "planar"


def test_a_refused_submission_stores_nothing(faults, daemon):
    faults.set(STUCK)
    with daemon.connect() as client:

        def submit(text, **fields):
            asked = problem(pattern=text["name"], **fields)
            client.call("Tune", problem=asked, workloads=[text], background=True)

        assert refusal(submit, workload("shapeless"), channels=33).name == "LimitExceeded"
        for width in range(1, 256):
            client.call("Tune", problem=problem(shape=[width, 4]), background=True)
        submit(workload("last"))
        assert refusal(submit, workload("late")).name == "LimitExceeded"
    late = {"problem": problem(pattern="late"), "workloads": [workload("late")]}
    assert refusal(daemon.call, "Tune", **late).name == "LimitExceeded"
    assert refusal(daemon.call, "Tune", **late, device={"id": "abacus"}).name == "NoDevice"
    assert submitted(daemon) == ["last"]


def test_a_new_kernels_crashes_are_skipped_at_the_next_tune(faults, daemon):
    asked = problem(pattern="new", storages=["buffer", "image"], vectorWidths=[1])
    faults.set(rule("hang", launches("k", images=True), {"hang": True}))
    with daemon.connect() as client:
        client.send("Tune", {"problem": asked, "workloads": [workload("new")], "effort": "quick"})
        wait_until(lambda: faults.fired("hang"))
        faults.set(STUCK)
        os.kill(daemon.workers()[0], signal.SIGKILL)
        wait_until(lambda: faults.fired("stuck"))
    wait_until(lambda: not daemon.workers())
    assert submitted(daemon) == []

    faults.set()
    assert daemon.tune(asked, workloads=[workload("new")])["source"] == "measured"
    (failed,) = candidates(daemon, asked, "failed")
    assert array_of(failed)["storage"] == "image" and "Killed" in failed["reason"]


def test_a_plain_layout_that_crashes_names_the_range(faults, daemon):
    faults.set(rule("crash", launches("k"), {"crash": True}))
    error = refusal(daemon.tune, problem(pattern="new"), workloads=[workload("new")])
    assert error.message.count('"range"') == 1


def many_results(daemon, count):
    make = maker(daemon)
    return [make(problem={**PICTURE, "shape": [n + 1, 8]}, note="x" * 3000) for n in range(count)]


def stage(client, records):
    everything = [HEADER, *records, END]
    for start in range(0, len(everything), 200):
        client.call("Import", records=everything[start : start + 200])


def test_an_import_whose_caller_leaves_is_rolled_back_and_a_large_one_leaves_no_log(daemon):
    records = many_results(daemon, 1500)
    with contextlib.closing(sqlite3.connect(daemon.database)) as other:
        # The merge waits for this lock, so the caller surely leaves before it ends.
        other.execute("BEGIN IMMEDIATE")
        with daemon.connect() as client:
            stage(client, records)
            client.send("Import", {"records": [], "commit": True})
            daemon.call("GetStatus")
        daemon.call("GetStatus")
    wait_until(lambda: "caller has left" in daemon.log())
    assert "nothing is stored" in daemon.log()
    assert daemon.call("GetStatus")["results"] == 0

    with daemon.connect() as client:
        stage(client, records)
        assert client.call("Import", records=[], commit=True)["added"] == len(records)
    assert daemon.database.stat().st_size > 4 << 20
    assert Path(f"{daemon.database}-wal").stat().st_size < 1 << 20


def test_a_held_lock_is_named_as_the_cause(daemon):
    record = maker(daemon)()
    with contextlib.closing(sqlite3.connect(daemon.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        error = refusal(load, daemon, record)
        at_start = daemon.restart().call("GetStatus")["storeError"]
        found = daemon.tunectl("doctor", "--json", status=1).stdout
    assert error.name == "StoreFailed"
    for message in (error.message, at_start, found):
        assert "holds a lock" in message and "space" not in message
    assert load(daemon.restart(), record)["added"] == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be another user")
@pytest.mark.parametrize("closed", ["layouttune", "layouttune/config.json"])
def test_another_users_config_is_logged_and_passed_over(folder, make_daemon, closed):
    home = folder / "theirs"
    (home / "layouttune").mkdir(parents=True)
    (home / "layouttune/config.json").write_text("{}")
    (home / closed).chmod(0o700)
    daemon = make_daemon(start=False, env={"XDG_CONFIG_HOME": home})
    folder.chmod(0o755)
    os.chown(daemon.folder, NOBODY, NOBODY)
    # The build folder may be closed to that user.
    with DAEMON.open("rb") as program:
        daemon.command = [f"/proc/self/fd/{program.fileno()}", "--lazy-scan"]
        daemon.command += ["--socket", daemon.socket, "--database", daemon.database]
        options = {"user": NOBODY, "pass_fds": [program.fileno()]}
        daemon.spawn(**options)
        wait_until(lambda: "listening" in daemon.log() or daemon.process.poll())
        assert "config.json: Permission denied; going on without it" in daemon.log()
        assert daemon.call("GetStatus")["policy"] == "manual"
        daemon.stop()

        daemon.command += ["--config", home / "layouttune/config.json"]
        assert daemon.spawn(**options).wait() == 1


def test_a_quick_start_finds_damage_when_it_is_read_and_the_next_sets_it_aside(make_daemon):
    daemon = make_daemon("--lazy-scan")
    with daemon.connect() as client:
        stage(client, many_results(daemon, 600))
        client.call("Import", records=[], commit=True)
    daemon.stop()
    with daemon.database.open("r+b") as file:
        file.seek(1 << 20)
        file.write(b"\xff" * (1 << 19))

    assert "storeError" not in daemon.start().call("GetStatus")
    assert "malformed" in refusal(pages, daemon, "Export", "records").message
    assert "restart the daemon" in daemon.call("GetStatus")["storeError"]
    assert "is kept as" in daemon.restart().call("GetStatus")["storeError"]
    assert "storeError" not in daemon.restart().call("GetStatus")
    assert not list(daemon.folder.glob("*-suspect"))
