"""The queue, and the calls that wait on it."""

import fcntl
import os
import re
import signal
import time

import pytest
from fakes import array_of, info, refusal, rule
from harness import VarlinkError, problem, wait_until
from records import END, HEADER, PICTURE, load, maker, recipe

TAKEN = rule("taken", {"call": "clCreateContext"}, {"exclusive": True})
STUCK = rule("stuck", {"call": "clCreateBuffer"}, {"hang": True})
KERNEL = "LT_KERNEL(twice, LT_IN(a), LT_OUT(b)) {{\n    lt_write(b, 0, {});\n}}\n"


def jobs(daemon):
    return daemon.call("GetStatus")["jobs"]


def start_tune(daemon, asked):
    """Returns the connection once the job is queued."""
    client = daemon.connect()
    client.send("Tune", {"problem": asked, "effort": "quick"}, more=True)
    assert client.receive()["parameters"]["progress"]["step"] == "queued"
    return client


def retune(daemon, **parameters):
    replies = daemon.stream("Retune", effort="quick", **parameters)
    assert replies[-1] == {}
    return [reply["change"] for reply in replies if "change" in reply]


def test_equal_jobs_merge_and_end_with_their_last_client_or_a_cancel(faults, daemon):
    faults.set(STUCK)
    with start_tune(daemon, problem()) as first, start_tune(daemon, problem()) as second:
        wait_until(lambda: faults.fired("stuck"))
        with start_tune(daemon, problem(channels=2)) as third:
            running, queued = jobs(daemon)
            assert (running["state"], queued["state"]) == ("running", "queued")
            assert len(daemon.workers()) == 1
            assert daemon.call("Cancel", id=queued["id"]) == {"cancelled": 1}
            with pytest.raises(VarlinkError, match="Cancelled"):
                list(third.replies())
        with pytest.raises(VarlinkError, match="NotFound"):
            daemon.call("Cancel", id=queued["id"])

        first.close()
        assert daemon.query(problem())["source"] == "default"
        assert [job["id"] for job in jobs(daemon)] == [running["id"]]
        second.close()
        wait_until(lambda: not jobs(daemon) and not daemon.workers())


def test_the_queue_holds_256_problems_and_stopping_tells_those_who_wait(faults, daemon):
    faults.set(STUCK)
    for width in range(1, 257):
        assert daemon.tune(problem(shape=[width, 4]), background=True)["source"] == "default"
    daemon.tune(problem(shape=[1, 4]), background=True)
    with pytest.raises(VarlinkError, match="LimitExceeded.*256"):
        daemon.tune(problem())
    assert daemon.call("Cancel") == {"cancelled": 256}

    with start_tune(daemon, problem()) as client:
        daemon.stop()
        with pytest.raises(VarlinkError, match="stopping"):
            list(client.replies())


def test_a_job_that_nobody_waits_for_is_put_off_while_the_device_is_busy(faults, daemon):
    faults.set(TAKEN)
    with faults.lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        daemon.tune(problem(), background=True)
        wait_until(lambda: jobs(daemon)[0]["state"] == "deferred" and not daemon.workers())
    assert faults.fired("taken")
    assert daemon.tune(problem())["source"] == "measured"
    assert jobs(daemon) == []


def test_a_busy_device_is_left_alone_for_ever_longer(faults, daemon):
    faults.set(TAKEN)
    with faults.lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        daemon.tune(problem(), background=True)
        wait_until(lambda: jobs(daemon)[0]["state"] == "deferred")
        for _ in range(7):  # A caller who waits has the job tried at once.
            assert refusal(daemon.tune, problem()).name == "DeviceBusy"
    pauses = [int(seconds) for seconds in re.findall(r"alone for (\d+) s", daemon.log())]
    assert pauses == [15, 30, 60, 120, 240, 480, 960, 960]


def test_a_job_that_was_put_off_runs_by_itself_after_the_pause(faults, daemon):
    faults.set(TAKEN)
    start = time.monotonic()
    with faults.lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        daemon.tune(problem(), background=True)
        wait_until(lambda: jobs(daemon)[0]["state"] == "deferred")
    wait_until(lambda: ": measured" in daemon.log())
    assert time.monotonic() - start >= 15
    assert daemon.query(problem())["source"] == "measured"


def test_a_tune_that_ends_during_an_imports_commit_is_kept(faults, daemon):
    make = maker(daemon)
    records = [make(problem={**PICTURE, "shape": [width, 8]}) for width in range(1, 501)]
    faults.set(
        rule("begun", {"call": "clCreateContext"}), rule("ending", {"call": "clEnqueueCopyBuffer"})
    )
    with daemon.connect() as importer:
        importer.call("Import", records=[HEADER, *records, END])
        with start_tune(daemon, problem()) as tuner:
            wait_until(lambda: faults.fired("begun"))
            # The daemon wakes to find both the commit and the worker's result waiting.
            daemon.process.send_signal(signal.SIGSTOP)
            try:
                importer.send("Import", {"records": [], "commit": True})
                wait_until(lambda: faults.fired("ending"))
                time.sleep(0.3)
            finally:
                daemon.process.send_signal(signal.SIGCONT)
            assert list(tuner.replies())[-1]["answer"]["source"] == "measured"
        assert next(importer.replies())["added"] == 500
    assert len(faults.fired("begun")) == 1
    assert daemon.restart().call("GetStatus")["results"] == 501


def test_retune_plans_defers_and_reports_each_change(faults, daemon):
    shapes = [[64, 16], [64, 32]]
    for shape in shapes:
        daemon.tune(problem(shape=shape))
    assert retune(daemon, staleOnly=True) == []
    assert len(retune(daemon, pattern="map", dryRun=True)) == 2
    planned = retune(daemon, pattern="row", catalogue=True, dryRun=True)
    assert {change["problem"]["pattern"] for change in planned} == {"row"}

    faults.set(info("driver_version", "next"))
    planned = retune(daemon, staleOnly=True, dryRun=True)
    assert [(c["outcome"], c["problem"]["shape"]) for c in planned] == [
        ("planned", s) for s in shapes
    ]
    assert [change["outcome"] for change in retune(daemon, budgetMs=1)] == ["deferred"] * 2
    assert daemon.query(problem())["source"] == "stale"

    changes = retune(daemon, staleOnly=True)
    assert [change["outcome"] for change in changes] == ["tuned"] * 2
    assert changes[0]["before"]["driverVersion"] != changes[0]["after"]["driverVersion"] == "next"
    assert daemon.query(problem())["source"] == "measured"


def test_a_driver_that_a_client_reports_prompts_a_rescan(faults, daemon):
    (device,) = daemon.call("ListDevices")["devices"]
    faults.set(info("driver_version", "next"))
    daemon.query(problem(), device={"model": device["model"], "driver": "0" * 16})
    wait_until(lambda: daemon.call("ListDevices")["devices"][0]["driverVersion"] == "next")
    assert daemon.call("ListDevices")["devices"][0]["id"] == device["id"]


def test_policy_auto_tunes_again_what_was_running_when_the_driver_changed(faults, make_daemon):
    daemon = make_daemon(policy="auto", config={"catalogue": [], "effort": "quick"})
    faults.set(rule("begun", {"call": "clCreateContext"}))
    daemon.tune(problem(), background=True)
    wait_until(lambda: faults.fired("begun"))
    (worker,) = daemon.workers()
    os.kill(worker, signal.SIGSTOP)
    try:
        faults.set(info("driver_version", "next"))
        daemon.call("Rescan")
    finally:
        os.kill(worker, signal.SIGCONT)
    wait_until(lambda: daemon.call("ListResults", stale=False)["results"])


def test_a_source_that_does_not_compile_leaves_the_working_one(faults, daemon):
    asked = problem(pattern="twice")
    working = {"name": "twice", "source": KERNEL.format("2 * lt_read(a, 0)")}
    broken = {"name": "twice", "source": KERNEL.format("undeclared")}
    daemon.tune(asked, workloads=[working], background=True)
    wait_until(lambda: daemon.query(asked)["source"] == "measured")
    before = daemon.call("ListWorkloads")

    with pytest.raises(VarlinkError, match="BadWorkload.*undeclared"):
        daemon.tune(asked, workloads=[broken])
    daemon.tune(asked, workloads=[broken], background=True)
    wait_until(lambda: not jobs(daemon))
    with pytest.raises(VarlinkError, match="BadWorkload.*last tune failed.*undeclared"):
        daemon.tune(asked, workloads=[broken], background=True)
    assert daemon.call("ListWorkloads") == before
    assert daemon.query(asked)["source"] == "measured"

    with pytest.raises(VarlinkError, match="built-in"):
        daemon.tune(problem(), workloads=[working | {"name": "map"}])


def test_a_background_tune_that_lacks_a_scalars_value_is_refused_at_once(daemon):
    source = "LT_KERNEL(k, LT_IN(a), LT_OUT(b), LT_ARG(float, dt)) { lt_write(b, 0, dt); }"
    workloads = [{"name": "k", "source": source}]
    error = refusal(daemon.tune, problem(pattern="k"), workloads=workloads, background=True)
    assert "needs a value for dt" in error.message
    assert jobs(daemon) == []


def test_a_pipeline_is_measured_in_one_layout(faults, daemon):
    asked = problem(pattern=None, vectorWidths=[1], maxPaddingPercent=0, channels=2)
    answer = daemon.tune(asked, pipeline=[{"pattern": "map", "weight": 3}, {"pattern": "channel"}])
    assert answer["source"] == "measured"
    first, second = (stage["recipe"]["arrays"][0] for stage in answer["stages"])
    assert first == second


@pytest.mark.parametrize("policy", ["manual", "auto"])
def test_a_pipeline_stays_measured_when_its_stages_are_tuned_again(faults, make_daemon, policy):
    daemon = make_daemon(policy=policy, config={"catalogue": [], "effort": "quick"})
    asked = problem(pattern=None, shape=[4100, 2], vectorWidths=[1])
    stages = [{"pattern": "map"}, {"pattern": "stencil"}]
    # No search comes upon this pitch by itself, and it is neither stage's winner.
    rare = {"storage": "buffer", "order": "interleaved", "alignBytes": 2048}
    plain = recipe("interleaved", 1)
    options = [{"recipe": plain | {"arrays": [rare, rare]}, "timeNs": 1500}]
    make = maker(daemon)
    daemon.call("Cancel")  # Policy auto has noted the query that maker() makes.
    load(daemon, *(make(problem=asked | stage, recipe=plain, options=options) for stage in stages))
    assert daemon.tune(asked, pipeline=stages, background=True)["source"] == "measured"

    for version in ("next", "last"):
        faults.set(info("driver_version", version))
        if policy == "manual":
            retune(daemon)
        else:
            daemon.call("Rescan")
            wait_until(lambda: not daemon.call("ListResults", stale=True)["results"])
        assert daemon.query(asked, pipeline=stages)["source"] == "measured"
        for stage in stages:
            result = daemon.call("GetResult", problem=asked | stage)["result"]
            assert result["driverVersion"] == version
            assert rare in map(array_of, result["options"])


def test_a_probe_is_stored(faults, make_daemon):
    daemon = make_daemon(config={"memoryBudgetBytes": 4 << 20})
    *steps, last = daemon.stream("RunProbe")
    assert steps[0]["progress"]["problem"] == "probe"
    assert daemon.call("ListProbes")["probes"] == [last["probe"]]
