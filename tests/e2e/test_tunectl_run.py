"""tunectl run as the command's parent: streams, signals, status and the recording's folder."""

import json
import os
import pty
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from fakes import LAUNCH, info, rule
from harness import BUILD, TUNECTL, wait_until
from layered import foreign

MODES = pytest.mark.parametrize("mode", [[], ["--tune"]], ids=["apply", "tune"])

# Names each signal that it gets, and ends at SIGTERM.
LISTENER = """
import signal, sys
wanted = {signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (got := signal.sigwait(wanted)) != signal.SIGTERM:
    print(got.name, flush=True)
sys.exit(9)
"""


def recordings(env):
    return list(Path(env["XDG_CACHE_HOME"]).glob("layouttune/recordings/*"))


def start(env, *words, **options):
    process = subprocess.Popen(words, env=env, stdout=subprocess.PIPE, text=True, **options)
    assert process.stdout.readline() == "ready\n"
    return process


@MODES
def test_the_command_keeps_its_streams_arguments_and_status(tunectl, env, mode):
    script = 'cat; echo "$@"; echo own >&2; exit 7'
    words = ["sh", "-c", script, "sh", "--json", "-h", "--", "a b"]
    done = tunectl("run", *mode, "--", *words, input="piped\n", status=7)
    assert done.stdout == "piped\n--json -h -- a b\n"
    assert done.stderr.splitlines()[-2] == "own"
    assert done.stderr.splitlines()[-1].startswith("layouttune: saw no OpenCL call")
    assert recordings(env) == []


def test_options_after_the_command_are_the_commands(tunectl, env):
    assert tunectl("run", "echo", "--help", "--tune").stdout == "--help --tune\n"
    assert json.loads(tunectl("run", "--json", "true").stderr)["processes"] == 0
    assert os.listdir(env["XDG_STATE_HOME"]) == []


def test_a_command_that_cannot_start_has_a_shells_status(tunectl, folder):
    said = tunectl("run", "--", "no-such-\x1b[2J", status=127).stderr
    assert said == "tunectl: cannot run no-such-\\x1b[2J: No such file or directory\n"
    assert "Permission denied" in tunectl("run", "--", folder, status=126).stderr
    assert "without quotes" in tunectl("run", "--", "ls -l", status=127).stderr
    assert "`-- env`" in tunectl("run", "--", "A=1", "ls", status=127).stderr


def test_a_missing_daemon_stops_tuning_before_the_command_and_never_a_plain_run(tunectl, folder):
    missing = {"LAYOUTTUNE_SOCKET": folder / "nothing"}
    assert tunectl("run", "--", "echo", "ran", env=missing).stdout == "ran\n"
    done = tunectl("run", "--tune", "--", "echo", "ran", env=missing, status=1)
    assert done.stdout == "" and "unset LAYOUTTUNE_SOCKET" in done.stderr


def test_an_unknown_device_stops_tuning_before_the_command(daemon):
    done = daemon.tunectl("run", "--tune", "--device", "abacus", "--", "echo", "ran", status=2)
    assert done.stdout == "" and "abacus" in done.stderr


def test_the_command_inherits_descriptors_and_signals_as_they_were(env):
    shown = "ls /proc/self/fd; grep -E '^Sig(Ign|Blk)' /proc/self/status"
    outer = ["bash", "-c", "trap '' HUP CHLD; exec \"$@\" 7</dev/null", "bash"]
    direct, through = (
        subprocess.run([*outer, *run, "bash", "-c", shown], env=env, capture_output=True).stdout
        for run in ([], [TUNECTL, "run", "--tune", "--"])
    )
    assert b"7\nSigBlk" in direct and through == direct


@MODES
def test_signals_reach_the_command(env, mode):
    with start(env, TUNECTL, "run", *mode, "--", sys.executable, "-c", LISTENER) as run:
        assert len(recordings(env)) == len(mode)
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            run.send_signal(number)
            assert run.stdout.readline() == f"{number.name}\n"
        run.terminate()
    assert run.returncode == 9
    assert recordings(env) == []


def test_ctrl_c_on_a_terminal_reaches_the_command_once(env):
    ours, theirs = pty.openpty()
    words = ["setsid", "--ctty", TUNECTL, "run", "--", sys.executable, "-c", LISTENER]
    with start(env, *words, stdin=theirs) as run:
        # Stopped, tunectl cannot send a second one before the command has taken the first.
        run.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        os.write(ours, b"\x03")
        assert run.stdout.readline() == "SIGINT\n"
        run.terminate()
        run.send_signal(signal.SIGCONT)
        assert run.stdout.read() == ""
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_recording_does_not_outlast_a_killed_command(tunectl, env, number):
    with start(env, TUNECTL, "run", "--tune", "sh", "-c", "echo ready; exec sleep 99") as run:
        (recording,) = recordings(env)
        assert stat.S_IMODE(recording.stat().st_mode) == 0o700
        tunectl("run", "--tune", "true")
        assert recordings(env) == [recording]
        run.send_signal(number)
        assert run.stdout.read() == ""
    assert run.returncode == -number
    if number == signal.SIGKILL:
        tunectl("run", "--tune", "true")
    assert recordings(env) == []
    wait_until(lambda: not Path(env["XDG_STATE_HOME"], "layouttune/private.socket").exists())


def test_a_named_folder_is_kept_and_other_files_are_safe(tunectl, folder):
    kept = folder / "my recording"
    tunectl("run", "--record", kept, "--", "true")
    assert "no kernel to tune" in tunectl("tune", "--recording", kept).stdout

    (index,) = kept.iterdir()
    index.write_bytes(index.read_bytes()[:-1])
    assert str(index) in tunectl("tune", "--recording", kept, status=1).stderr
    assert "nowhere" in tunectl("tune", "--recording", folder / "nowhere", status=1).stderr

    done = tunectl("run", "--record", folder, "--", "echo", "ran", status=1)
    assert done.stdout == "" and "holds other files" in done.stderr


def test_a_driver_upgrade_ends_a_winner_and_retune_renews_it(faults, daemon, folder):
    tunectl, program = daemon.tunectl, [BUILD / "tests/programs/gram", "32", "3"]
    faster = rule("faster", {"call": LAUNCH, "group": "1x1"}, {"ns": 500_000})
    faults.set(faster)
    kept, brief = folder / "my recording", ["--budget", "1ms"]
    plain = tunectl("run", "--tune", "--record", kept, *brief, "--", *program).stdout

    def tuned_launches():
        done = tunectl("run", "--json", "--", *program)
        assert done.stdout.splitlines()[1] == plain.splitlines()[1]
        return json.loads(done.stderr)["tunedLaunches"]

    assert "checksum" in plain.splitlines()[1] and tuned_launches() == 3
    assert "void gram(" in tunectl("emit", "gram").stdout
    assert str(kept) not in tunectl("export").stdout + tunectl("report", "--json").stdout

    faults.set(faster, info("driver_version", "99.0"))
    assert tuned_launches() == 0
    tunectl("rescan")
    assert "`tunectl retune gram`" in " ".join(tunectl("show").stdout.split())
    kept.rename(folder / "moved")
    assert str(kept) in "".join(tunectl("retune", "gram", status=1).stdout.split("\n"))
    (folder / "moved").rename(kept)
    (renewed,) = json.loads(tunectl("retune", "gram", "--effort", "quick", "--json").stdout)[
        "kernels"
    ]
    assert renewed["driverVersion"] == "99.0" and tuned_launches() == 3
    assert "stale" not in tunectl("show").stdout

    tunectl("forget", "gram")
    assert tuned_launches() == 0


def test_the_cuda_loader_shows_a_driver_that_is_not_first_in_its_list(daemon, folder):
    loader = Path(pytest.importorskip("nvidia.cuda_opencl").__path__[0], "lib")
    (folder / "no-drivers").mkdir()
    env = {"LD_LIBRARY_PATH": loader, "OCL_ICD_VENDORS": f"{folder}/no-drivers/"}
    env["OCL_ICD_FILENAMES"] = "libRusticlOpenCL.so.1:libpocl.so.2"
    command = [BUILD / "tests/programs/heat", 32, 4, "pthread"]
    done = daemon.tunectl("run", "--record", folder / "recording", "--", *command, env=env)
    assert "recorded 4 launches" in done.stderr


# Opens the loader, makes a buffer and closes the loader, twice.
REOPENER = """
import _ctypes, ctypes, sys
pointer = ctypes.c_void_p
for _ in range(2):
    cl, platform, device = ctypes.CDLL(sys.argv[1]), pointer(), pointer()
    cl.clCreateContext.restype = cl.clCreateBuffer.restype = pointer
    cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    cl.clGetDeviceIDs(platform, ctypes.c_ulong(0xFFFFFFFF), 1, ctypes.byref(device), None)
    context = pointer(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
    assert cl.clCreateBuffer(context, ctypes.c_ulong(0), ctypes.c_size_t(64), None, None)
    _ctypes.dlclose(cl._handle)
    assert sys.argv[1].rpartition("/")[2] in open("/proc/self/maps").read()
"""


@pytest.mark.parametrize("newer", [False, True], ids=["system", "newer"])
def test_each_loader_takes_the_layer_and_stays_when_it_is_closed(tunectl, env, newer):
    loaders = list(BUILD.glob("newer-loader/*/.libs/libOpenCL*")) if newer else ["libOpenCL.so.1"]
    if not loaders:
        pytest.skip("tests/run fetches the newer loader")
    command = [sys.executable, "-c", REOPENER, loaders[0]]
    done = tunectl("run", "--json", "--", *command, env=foreign(env))
    assert json.loads(done.stderr)["processes"] == 1
