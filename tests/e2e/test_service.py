"""Starting and stopping: flags, the socket, a moved install and systemd."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from fakes import rule
from harness import BUILD, DAEMON, POCL_ICD, REPO, WORKER, Client, problem, wait_until

needs_systemd = pytest.mark.skipif(
    not (BUILD / "systemd/system/layouttune.service").exists(), reason="built without systemd"
)


def run_daemon(env, *flags):
    command = [DAEMON, *flags]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sokcet", "x"], "--sokcet"),
        (["--policy", "eager"], "auto or manual"),
        (["--database"], "--database needs"),
        (["--socket="], "--socket needs"),
        (["start"], "start"),
    ],
)
def test_a_wrong_call_is_named(env, flags, words):
    done = run_daemon(env, *flags)
    assert done.returncode == 2
    assert words in done.stderr


def test_with_no_flags_it_is_the_users_own(env, make_daemon):
    daemon = make_daemon(start=False)
    daemon.command = [DAEMON]
    daemon.socket = Path(env["XDG_RUNTIME_DIR"]) / "layouttune.socket"
    status = daemon.start().call("GetStatus")
    assert status["policy"] == "manual"
    assert status["database"] == f"{env['XDG_STATE_HOME']}/layouttune/results.db"
    assert daemon.workers() == []
    daemon.stop()
    assert list(daemon.socket.parent.iterdir()) == []


def test_a_socket_or_database_in_use_is_refused_and_a_stale_socket_replaced(env, folder, daemon):
    other = folder / "other"
    for path, database in [(daemon.socket, folder / "other.db"), (other, daemon.database)]:
        done = run_daemon(env, "--socket", path, "--database", database)
        assert done.returncode == 1
        assert str(daemon.folder) in done.stderr
        assert daemon.call("GetStatus")
    assert list(folder.glob("other*")) == []

    daemon.kill()
    assert daemon.socket.is_socket()
    assert daemon.start().call("GetStatus")


def test_a_path_that_cannot_be_its_socket_is_left_as_it_is(env, folder):
    (folder / "notes").write_text("keep")
    with socket.socket(socket.AF_UNIX) as foreign:
        foreign.bind(str(folder / "foreign"))
        foreign.listen()
        for name, words in [("notes", "not a socket"), ("foreign", "already"), ("x" * 120, "107")]:
            done = run_daemon(env, "--socket", folder / name)
            assert done.returncode == 1
            assert words in done.stderr
        Client(folder / "foreign").close()
    assert (folder / "notes").read_text() == "keep"


def test_a_moved_install_finds_its_worker(folder, make_daemon):
    for program, place in [(DAEMON, "bin"), (WORKER, "libexec")]:
        (folder / place).mkdir()
        shutil.copy(program, folder / place)
    daemon = make_daemon(start=False)
    daemon.command[0] = folder / "bin/layouttuned"
    assert daemon.start().call("ListDevices")["devices"]

    (folder / "libexec" / WORKER.name).unlink()
    (driver,) = daemon.call("Rescan")["drivers"]
    assert "layouttune-worker is missing" in driver["error"]


def test_drivers_are_found_as_either_loader_finds_them(vendors, make_daemon):
    library = POCL_ICD.read_text().strip()
    (vendors / POCL_ICD.name).write_bytes(f"\ufeff {library} \r\n".encode())
    (vendors / "empty.icd").touch()
    (vendors / "README").write_text("no driver")
    daemon = make_daemon(env={"OCL_ICD_FILENAMES": f":{library}"})
    listed = daemon.call("ListDevices")
    assert [driver["devices"] for driver in listed["drivers"]] == [1, 0]
    assert "empty.icd names no library" in listed["drivers"][1]["error"]

    for name, value in [("file", vendors / POCL_ICD.name), ("library", library)]:
        other = make_daemon(name=name, env={"OCL_ICD_VENDORS": value})
        assert other.call("ListDevices")["devices"] == listed["devices"]


def test_the_library_is_answered_during_the_first_scan(faults, vendors, daemon):
    (device,) = daemon.call("ListDevices")["devices"]
    identity = {"model": device["model"], "driver": device["driver"]}
    measured = daemon.tune(problem())
    daemon.stop()

    faults.set(rule("stuck", {"call": "load"}, {"hang": True}))
    (vendors / "stuck.icd").write_text(str(BUILD / "tests/faults/libfirst-driver.so"))
    daemon.write_config({"scanDeadlineMs": 600_000})
    daemon.spawn()
    wait_until(lambda: faults.fired("stuck"))
    with daemon.connect() as waiting:
        waiting.send("ListDevices")
        answer = daemon.query(problem(), device=identity)
        assert (answer["source"], answer["recipe"]) == ("measured", measured["recipe"])
        assert daemon.query(problem(channels=3), device=identity)["source"] == "default"

        os.kill(wait_until(lambda: only_stuck_worker(daemon)), signal.SIGKILL)
        assert waiting.receive()["parameters"]["devices"] == [device]


def only_stuck_worker(daemon):
    workers = daemon.workers()
    return len(workers) == 1 and workers[0]


@needs_systemd
@pytest.mark.parametrize("kind", ["system", "user"])
def test_the_units_verify(env, folder, kind):
    text = (BUILD / "systemd" / kind / "layouttune.service").read_text()
    installed = text.partition('ExecStart="')[2].partition('"')[0]
    (folder / "layouttune.service").write_text(text.replace(installed, str(DAEMON)))
    shutil.copy(REPO / "systemd" / kind / "layouttune.socket", folder)
    if kind == "system":
        (folder / "layouttune.service.d").mkdir()
        shutil.copy(REPO / "systemd/hardening.conf", folder / "layouttune.service.d")

    units = [folder / "layouttune.service", folder / "layouttune.socket"]
    command = ["systemd-analyze", f"--{kind}", "verify", "--man=no", *units]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "layouttune" not in done.stderr


@needs_systemd
def test_sysusers_makes_a_user_who_may_open_gpus(folder):
    (folder / "etc").mkdir()
    command = ["systemd-sysusers", "--root", folder, REPO / "systemd/sysusers.conf"]
    if os.geteuid() != 0:
        pytest.skip("systemd-sysusers sets the owner of the files that it writes")
    subprocess.run(command, capture_output=True, check=True)
    lines = (folder / "etc/group").read_text().splitlines()
    members = {line.split(":")[0]: line.split(":")[3] for line in lines}
    assert members == {"layouttune": "", "render": "layouttune", "video": "layouttune"}


@needs_systemd
def test_socket_activation_readiness_and_watchdog(folder, make_daemon):
    daemon = make_daemon(start=False)
    daemon.socket = folder / "activated"
    daemon.env |= {"NOTIFY_SOCKET": str(folder / "notify"), "WATCHDOG_USEC": "300000"}
    passed = [f"--setenv={name}" for name in daemon.env]
    activate = ["systemd-socket-activate", "--listen", daemon.socket, *passed]
    daemon.command = [*activate, *daemon.command]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(60)
        daemon.start()
        heard = []
        while heard.count(b"WATCHDOG=1") < 2:
            heard.append(manager.recv(256))
        assert b"READY=1" in heard
    assert daemon.query(problem())["source"] == "default"
    daemon.stop()
    assert daemon.socket.is_socket()
    assert not (daemon.folder / "socket").exists()
