"""Drivers that are broken, upgraded, shared or absent, and devices that look alike."""

import fcntl
import subprocess

import pytest
from fakes import IMPATIENT, LAUNCH, info, launches, refusal, rule
from harness import BUILD, merged, problem, wait_until

SMALL = problem()
FLAGS = "--shape", "64x16", "--storage", "buffer", "--vector-width", "1,4"


def sources(daemon):
    devices = daemon.call("ListDevices")["devices"]
    return [daemon.query(SMALL, device={"id": device["id"]})["source"] for device in devices]


def test_the_good_driver_is_served_and_each_bad_one_is_named(faults, vendors, make_daemon):
    bad = {
        "crashes": BUILD / "tests/faults/libfirst-driver.so",
        "hangs": BUILD / "tests/faults/libsecond-driver.so",
        "missing": vendors / "libmissing.so",
    }
    for name, library in bad.items():
        (vendors / f"{name}.icd").write_text(f"{library}\n")
    faults.set(
        rule("crash", {"call": "load", "driver": "first"}, {"crash": True}),
        rule("hang", {"call": "load", "driver": "second"}, {"hang": True}),
    )
    daemon = make_daemon(config=IMPATIENT)
    listing = daemon.call("ListDevices")

    assert faults.fired("crash") and faults.fired("hang")
    assert len(listing["devices"]) == 1
    errors = {d["library"]: d["error"] for d in listing["drivers"] if d.get("error")}
    assert set(errors) == set(map(str, bad.values()))
    assert len(set(errors.values())) == 3
    shown = daemon.tunectl("devices")
    assert all(library.name in shown.stdout + shown.stderr for library in bad.values())
    assert daemon.tune(SMALL)["source"] == "measured"
    wait_until(lambda: not daemon.workers())


def test_an_upgrade_makes_results_stale_and_a_roll_back_restores_them(faults, daemon):
    measured = daemon.tune(SMALL)
    launch = rule("launch", {"call": LAUNCH})

    faults.set(info("driver_version", "99.0"), launch)
    assert daemon.call("Rescan")["devices"][0]["driverVersion"] == "99.0"
    assert daemon.query(SMALL)["source"] == "stale"
    assert "stale" in daemon.tunectl("show").stdout
    assert not faults.fired("launch")

    faults.set(launch)
    daemon.call("Rescan")
    assert daemon.query(SMALL) == measured
    assert not faults.fired("launch")


def test_an_upgrade_is_noticed_when_the_driver_file_changes(faults, vendors, daemon):
    daemon.tune(SMALL)
    faults.set(info("driver_version", "99.0"))
    (vendors / "pocl.icd").rename(vendors / "pocl-99.icd")
    wait_until(lambda: daemon.query(SMALL)["source"] == "stale", timeout=30)


def test_a_result_from_an_unnoticed_upgrade_is_not_filed_under_the_old_driver(faults, daemon):
    old = daemon.call("ListDevices")["devices"][0]["driver"]
    faults.set(info("driver_version", "99.0"))
    daemon.tunectl("tune", *FLAGS, "--effort", "quick", status=None)

    assert faults.fired("driver_version")
    assert old not in [r["driver"] for r in daemon.call("ListResults", history=True)["results"]]


def ask_as_application(daemon, **env):
    """What the library answers in a process with that environment: source, width and note."""
    command = [BUILD / "tests/faults/application"]
    done = subprocess.run(
        command, env=merged(daemon.env, env), capture_output=True, text=True, check=True
    )
    source, width, note = done.stdout.split("\n", 2)
    return source, int(width), note


def test_an_application_that_sees_only_the_second_device_gets_its_answer(faults, make_daemon):
    daemon = make_daemon(env={"POCL_DEVICES": "pthread basic"})
    for device, width in (("pthread", 4), ("basic", 1)):
        faults.set(rule("fast", launches(width=width), {"ns": 500_000}))
        assert daemon.tune(SMALL, device={"id": device})["layout"]["vectorWidth"] == width

    assert ask_as_application(daemon, POCL_DEVICES="pthread")[:2] == ("measured", 4)
    assert ask_as_application(daemon, POCL_DEVICES="basic")[:2] == ("measured", 1)


@pytest.mark.parametrize("with_uuid", [False, True])
def test_devices_of_one_name_stay_distinct_and_are_tuned_once(faults, make_daemon, with_uuid):
    def identities(*uuids):
        fakes = [info("uuid", uuid * 16, device=i) for i, uuid in enumerate(uuids)]
        return [info("extensions", "cl_khr_device_uuid"), *fakes] if with_uuid else []

    faults.set(*identities(b"a", b"b"))
    daemon = make_daemon(env={"POCL_DEVICES": "pthread pthread"})
    first, second = daemon.call("ListDevices")["devices"]
    assert bool(faults.fired("uuid")) == with_uuid
    assert first["name"] == second["name"] and first["id"] != second["id"]

    faults.set(*identities(b"a", b"b"), rule("context", {"call": "clCreateContext"}))
    daemon.tune(SMALL, device={"id": second["id"]})
    assert faults.fired("context")[-1]["device"] == 1
    assert sources(daemon) == ["measured", "measured"]
    assert daemon.call("GetStatus")["results"] == 1

    # Devices that say who they are keep their ids when the driver lists them in another order.
    faults.set(*identities(b"b", b"a"))
    ids = [device["id"] for device in daemon.restart().call("ListDevices")["devices"]]
    assert ids == ([second["id"], first["id"]] if with_uuid else [first["id"], second["id"]])


def test_a_device_with_one_context_is_left_free_and_reported_busy(faults, make_daemon):
    faults.set(rule("exclusive", {"call": "clCreateContext"}, {"exclusive": True}))
    daemon = make_daemon()
    measured = daemon.tune(SMALL)
    assert faults.fired("exclusive")

    wait_until(lambda: not daemon.workers(), timeout=10)
    with faults.lock.open("w") as context:
        fcntl.flock(context, fcntl.LOCK_EX | fcntl.LOCK_NB)
        done = daemon.tunectl("retune", "--effort", "quick", status=75)
        assert "busy" in done.stdout + done.stderr
        assert daemon.query(SMALL) == measured
    daemon.tunectl("retune", "--effort", "quick")


def test_with_no_driver_the_message_says_to_install_one(vendors, make_daemon):
    (vendors / "pocl.icd").unlink()
    daemon = make_daemon()

    assert daemon.call("ListDevices")["devices"] == []
    error = refusal(daemon.tune, SMALL)
    assert error.name == "NoDevice"
    assert "driver" in error.message and "install" in error.message.lower()
    assert "install" in daemon.tunectl("tune", *FLAGS, status=1).stderr.lower()


def test_a_device_that_only_the_caller_sees_gets_a_labelled_default(daemon):
    source, _, note = ask_as_application(daemon, POCL_DEVICES="basic")
    assert source == "default" and "daemon" in note

    doctor = daemon.tunectl("doctor", env={"POCL_DEVICES": "basic"}, status=1)
    assert "you see basic" in doctor.stdout and "tunectl rescan" in doctor.stdout


def test_with_no_daemon_the_application_gets_a_labelled_default(make_daemon):
    daemon = make_daemon(start=False)

    source, _, note = ask_as_application(daemon)
    assert source == "default" and str(daemon.socket) in note
    message = daemon.tunectl("query", *FLAGS, status=1).stderr
    assert str(daemon.socket) in message and "start" in message.lower()
