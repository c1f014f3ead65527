"""Which daemon a verb reaches, and what doctor says of it."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from fakes import info, rule
from harness import BUILD, POCL_ICD, TUNECTL, merged, wait_until
from records import END, HEADER, lines

SYSTEM_SOCKET = "/run/layouttune.socket"
NOBODY = 65534

without_service = pytest.mark.skipif(
    any(map(os.path.exists, [SYSTEM_SOCKET, "/lib/systemd/system/layouttune.socket"])),
    reason="this machine's own service would answer",
)


def database_of(done):
    return json.loads(done.stdout)["database"]


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def faults_found(done):
    findings = json.loads(done.stdout)["findings"]
    return [f"{f['message']} {f['remedy']}" for f in findings if f["state"] == "fault"]


def test_a_named_socket_is_the_only_one_tried(tunectl, env, folder):
    error = tunectl("devices", env={"LAYOUTTUNE_SOCKET": folder / "gone"}, status=1).stderr
    assert f"layouttuned --socket {folder}/gone" in error
    assert os.listdir(env["XDG_STATE_HOME"]) == []


@without_service
def test_a_private_daemon_serves_one_command(tunectl, folder):
    state = folder / ("long" * 30) / "new"
    done = tunectl("export", "--format", "jsonl", env={"XDG_STATE_HOME": state})
    assert "private daemon" in done.stderr
    assert "header" in done.stdout
    assert (state / "layouttune/results.db").exists()
    assert not (state / "layouttune/private.socket").exists()
    assert tunectl("status", env={"XDG_STATE_HOME": state}).stderr == ""


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@without_service
def test_a_private_daemon_is_shared_and_ends_with_the_last_command(tunectl, env):
    with subprocess.Popen([TUNECTL, "import", "-"], env=env, stdin=subprocess.PIPE) as owner:
        (keeper,) = wait_until(lambda: children_of(owner.pid))
        (pid,) = wait_until(lambda: children_of(keeper))
        assert database_of(tunectl("status", "--json")).startswith(env["XDG_STATE_HOME"])
        assert not has_ended(pid)
        owner.kill()
    wait_until(lambda: has_ended(pid) and has_ended(keeper))


@without_service
def test_the_library_asks_a_private_daemon_while_one_runs(tunectl, env, folder):
    def note():
        command = [BUILD / "tests/faults/application"]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    env["XDG_STATE_HOME"] = str(folder / ("long" * 30))
    with subprocess.Popen([TUNECTL, "import", "-"], env=env, stdin=subprocess.PIPE) as owner:
        wait_until(lambda: "not measured yet" in note())
        owner.kill()
    wait_until(lambda: "start layouttuned" in note())


@without_service
def test_ctrl_c_on_the_first_command_spares_the_second(tunectl, env):
    socket = Path(env["XDG_STATE_HOME"], "layouttune/private.socket")
    piped = {"env": env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([TUNECTL, "import", "-"], start_new_session=True, **piped) as first:
        wait_until(socket.exists)
        with subprocess.Popen([TUNECTL, "import", "-"], **piped) as second:
            # A pipe holds less than this, so the second has its daemon once it is written.
            second.stdin.write("\n" * 200_000)
            second.stdin.flush()
            os.killpg(first.pid, signal.SIGINT)
            assert first.wait() == -signal.SIGINT
            said, _ = second.communicate(lines(HEADER, END))
    assert (second.returncode, said) == (0, "0 added, 0 replaced, 0 unchanged.\n")
    assert not socket.exists()


@without_service
def test_a_private_daemon_that_cannot_start_says_why(tunectl, env):
    config = Path(env["XDG_CONFIG_HOME"], "layouttune/config.json")
    config.parent.mkdir()
    config.write_text("{\n,}")
    assert f"{config}:2" in tunectl("show", status=1).stderr


@without_service
def test_the_users_service_running_and_stopped(tunectl, env, daemon):
    unit = Path(env["XDG_CONFIG_HOME"], "systemd/user/layouttune.socket")
    unit.parent.mkdir(parents=True)
    unit.touch()
    assert "systemctl --user start layouttune.socket" in tunectl("show", status=1).stderr
    tunectl("run", "--tune", "true")
    assert tunectl("export", "--user").stdout.endswith('{"end":{}}\n')

    Path(env["XDG_RUNTIME_DIR"], "layouttune.socket").symlink_to(daemon.socket)
    done = tunectl("status", "--json")
    assert (database_of(done), done.stderr) == (str(daemon.database), "")


@pytest.mark.skipif(
    subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode
    != 0,
    reason="needs a mount namespace, to have a /run of its own",
)
def test_the_systems_service_beside_the_users(faults, make_daemon, env, folder):
    system, user = make_daemon(name="system"), make_daemon(name="user")
    user_socket = Path(env["XDG_RUNTIME_DIR"], "layouttune.socket")
    program = shutil.copy(TUNECTL, folder)
    for path in (folder, system.folder, user.folder, user_socket.parent):
        path.chmod(0o755)

    def run(*words, uid=0):
        script = f'mount -t tmpfs tmpfs /run && ln -s "$0" {SYSTEM_SOCKET} && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", script, system.socket, "setpriv"]
        command += [f"--reuid={uid}", f"--regid={uid}", "--clear-groups", program, *words]
        quiet = merged(env, {"LSAN_OPTIONS": "detect_leaks=0"})
        return subprocess.run(command, env=quiet, capture_output=True, text=True, check=False)

    problem = [
        "--shape",
        "64x16",
        "--storage",
        "buffer",
        "--vector-width",
        "1",
        "--max-padding",
        "0",
    ]
    assert "systemctl --user start" in run("tune", *problem, uid=NOBODY).stderr
    user_socket.symlink_to(user.socket)
    assert database_of(run("status", "--json")) == str(system.database)
    assert database_of(run("status", "--json", "--user")) == str(user.database)

    assert run("tune", *problem, "--effort", "quick").returncode == 0
    assert [each.call("GetStatus")["results"] for each in (system, user)] == [1, 0]
    assert "Source: measured" in run("query", *problem, uid=NOBODY).stdout
    assert "Source: default" in run("query", *problem, "--user").stdout
    assert "map f32x1 64x16" in run("show").stdout

    system.kill()
    stopped = run("retune")
    assert stopped.returncode == 1
    assert "sudo systemctl start layouttune.socket" in stopped.stderr


def test_doctor_compares_its_view_with_the_daemons(faults, daemon):
    assert json.loads(daemon.tunectl("doctor", "--json").stdout)["healthy"]
    faults.set(info("driver_version", "2.0"))
    (found,) = faults_found(daemon.tunectl("doctor", "--json", status=1))
    assert "another driver" in found and "tunectl rescan" in found
    faults.set(info("name", "Only Mine"))
    (found,) = faults_found(daemon.tunectl("doctor", "--json", status=1))
    assert "you see Only Mine" in found


def test_doctor_says_what_run_lacks(daemon, folder):
    def finding(program):
        done = subprocess.run([program, "doctor", "--json"], env=daemon.env, capture_output=True)
        (found,) = (f for f in json.loads(done.stdout)["findings"] if f["check"] == "run")
        return found

    assert finding(TUNECTL)["state"] == "ok"
    assert "layer.so is missing" in finding(shutil.copy(TUNECTL, folder))["message"]


def test_doctor_without_driver_or_daemon(tunectl, vendors, folder):
    (vendors / "pocl.icd").unlink()
    done = tunectl("doctor", "--json", env={"LAYOUTTUNE_SOCKET": folder / "gone"}, status=1)
    driver, socket = faults_found(done)
    assert "pocl-opencl-icd" in driver
    assert "layouttuned --socket" in socket


def test_doctor_finds_a_driver_that_the_loader_ignores(daemon, folder):
    library = POCL_ICD.read_text().strip()
    own = {"OCL_ICD_VENDORS": f"{folder}/", "OCL_ICD_FILENAMES": library}
    found = faults_found(daemon.tunectl("doctor", "--json", env=own, status=1))
    assert f"{library} works, but your loader does not load it" in found[-1]


def test_doctor_survives_bad_drivers(faults, daemon, vendors, folder):
    own = shutil.copytree(vendors, folder / "own")
    (own / "missing.icd").write_text("libmissing.so\n")
    for name in ("first", "second"):
        (own / f"{name}.icd").write_text(f"{BUILD}/tests/faults/lib{name}-driver.so\n")
    faults.set(
        rule("crash", {"call": "load", "driver": "first"}, {"crash": True}),
        rule("hang", {"call": "load", "driver": "second"}, {"hang": True}),
    )
    done = daemon.tunectl(
        "doctor", "--json", "--timeout", "2s", env={"OCL_ICD_VENDORS": f"{own}/"}, status=1
    )
    loader, first, missing, second = faults_found(done)
    assert "an application cannot list devices" in loader
    assert "crashes" in first and f"{own}/first.icd" in first
    assert "libmissing.so" in missing
    assert "hangs" in second
    assert faults.fired("crash") and faults.fired("hang")
