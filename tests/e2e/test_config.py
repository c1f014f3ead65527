"""The config, SIGHUP and the two policies."""

import json
import signal

import pytest
from fakes import LAUNCH, info, rule
from harness import VarlinkError, problem, wait_until
from records import PICTURE, load, maker

STUCK = rule("stuck", {"call": "clCreateBuffer"}, {"hang": True})
AUTO = {"policy": "auto", "catalogue": [], "effort": "quick"}


def reload(daemon, config):
    """Returns what the daemon logs about it."""
    seen = len(daemon.log())
    daemon.write_config(config)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: any(word in daemon.log()[seen:] for word in ("reloaded", "stays")))
    return daemon.log()[seen:]


def jobs(daemon):
    return daemon.call("GetStatus")["jobs"]


def test_a_bad_config_is_reported_with_line_and_cause_and_the_running_one_stays(make_daemon):
    daemon = make_daemon(
        config="\ufeff" + json.dumps(AUTO, indent=1).replace("\n", "\r\n"), policy=None
    )
    good = json.dumps(problem())
    cases = {
        '{\n"policy": "manual",\n}': (3, "not valid JSON"),
        '{\r\n"effort": "quick",\r\n"policy"\r\n: "eager"}': (3, "auto or manual"),
        '{\n\n\n"polcy": "manual"}': (4, 'unknown key "polcy"'),
        '{\n"timeBudgetMs": "5s"}': (2, "must be an integer"),
        '{"ignoreDevices": ["a,[",\n3]}': (2, "must be a string"),
        f'{{"catalogue": [\n{good},\n{good},\n{{"elementType": "f32"}}]}}': (4, '"shape"'),
        "[]": (1, "a JSON object"),
    }
    for text, (line, cause) in cases.items():
        logged = reload(daemon, text)
        assert f"{daemon.config}:{line}: " in logged
        assert cause in logged
        assert daemon.call("GetStatus")["policy"] == "auto"

    daemon.stop()
    assert daemon.spawn().wait() == 1
    daemon.config.unlink()
    assert daemon.spawn().wait() == 1
    assert "No such file" in daemon.log()


@pytest.mark.parametrize(
    ("flags", "config", "policy"),
    [
        (["--system"], {}, "auto"),
        (["--system"], {"policy": "manual"}, "manual"),
        (["--policy", "manual"], {"policy": "auto"}, "manual"),
    ],
)
def test_the_flag_beats_the_config_which_beats_the_default(
    folder, make_daemon, flags, config, policy
):
    config = {"catalogue": [], "dropInFolder": str(folder / "none"), **config}
    assert make_daemon(*flags, config=config, policy=None).call("GetStatus")["policy"] == policy


def test_manual_launches_nothing_and_auto_tunes_catalogue_queries_and_upgrades(faults, make_daemon):
    listed, asked = problem(), problem(shape=[64, 32])
    config = {"catalogue": [listed], "effort": "quick"}
    faults.set(rule("launch", {"call": LAUNCH}))
    daemon = make_daemon(config=config, policy=None)
    assert daemon.query(asked)["source"] == "default"
    assert (jobs(daemon), daemon.workers(), faults.fired("launch")) == ([], [], [])

    reload(daemon, config | {"policy": "auto"})
    wait_until(lambda: daemon.query(listed)["source"] == "measured")
    wait_until(lambda: daemon.query(asked)["source"] == "measured")
    assert faults.fired("launch")

    faults.set(info("driver_version", "next"))
    daemon.call("Rescan")
    wait_until(lambda: len(daemon.call("ListResults", stale=False)["results"]) == 2)
    assert {result["driverVersion"] for result in daemon.call("ListResults")["results"]} == {"next"}
    wait_until(lambda: not daemon.workers())


def test_the_standard_catalogue_shrinks_to_the_budget_and_yields_to_explicit_jobs(
    faults, make_daemon
):
    faults.set(STUCK)
    daemon = make_daemon(
        config={"policy": "auto"}, policy=None, env={"POCL_DEVICES": "basic basic"}
    )
    wait_until(lambda: faults.fired("stuck"))
    names = {job["problem"] for job in jobs(daemon)}
    assert len(jobs(daemon)) == len(names) == 55
    assert {"map u8x3 1920x1080", "transpose f32x4 2048x2048"} <= names

    daemon.tune(problem(), background=True)
    assert [job["origin"] for job in jobs(daemon)[:3]] == ["catalogue", "background", "catalogue"]
    reload(daemon, {"memoryBudgetBytes": 16 << 20})
    assert [job["origin"] for job in jobs(daemon)] == ["background"]

    changes = [r["change"] for r in daemon.stream("Retune", catalogue=True, dryRun=True)[:-1]]
    assert [change["outcome"] for change in changes] == ["planned"] * 55
    assert changes[0]["problem"]["shape"] == [1920, 1080]
    assert changes[4]["problem"]["shape"] == [480, 270]


def test_asking_about_many_problems_cannot_flood_the_queue(faults, make_daemon):
    faults.set(STUCK)
    daemon = make_daemon(config=AUTO, policy=None)
    daemon.tune(problem(), background=True)
    with daemon.connect() as client:
        for width in range(100, 600):
            client.call("Query", problem=problem(shape=[width, 50]))
        latest = [f"map f32x1 {width}x50" for width in range(596, 600)]
        assert [job["problem"] for job in jobs(daemon)[1:]] == latest

        for percent in range(300):
            client.call("Query", problem=problem(maxPaddingPercent=percent))
        assert len(jobs(daemon)) == 1 + 32


def test_an_ignored_device_is_answered_for_but_never_tuned(make_daemon):
    daemon = make_daemon(
        config={"policy": "auto", "ignoreDevices": ["BASIC"]},
        policy=None,
        env={"POCL_DEVICES": "basic"},
    )
    assert daemon.query(problem())["source"] == "default"
    for method in ("Tune", "Retune", "RunProbe"):
        with pytest.raises(VarlinkError, match="ignoreDevices"):
            daemon.stream(method, problem=problem())
    assert (jobs(daemon), daemon.workers()) == ([], [])


def test_a_stale_result_is_found_behind_many_current_ones(faults, make_daemon):
    faults.set(STUCK)
    daemon = make_daemon(config={"catalogue": []}, policy=None)
    make = maker(daemon)
    current = [make(problem=PICTURE | {"shape": [width, 8]}) for width in range(1, 601)]
    load(daemon, *current, make(driver="0" * 16))

    (change, _) = daemon.stream("Retune", staleOnly=True, dryRun=True)
    assert change["change"]["problem"]["shape"] == PICTURE["shape"]
    assert len(daemon.stream("Retune", dryRun=True)) == 601 + 1
    reload(daemon, AUTO)
    (job,) = wait_until(lambda: jobs(daemon))
    assert (job["origin"], job["problem"]) == ("stale", "map u8x3 256x64")
