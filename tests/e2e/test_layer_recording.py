"""What the layer records, and what it does when it cannot."""

import resource
import stat
import subprocess
import sys

import pytest
from layered import LAYER, PROGRAMS, force, foreign, layered, plainly, recording, scenario

HEAT = [PROGRAMS / "heat", "64", "30"]


def checksum(run):
    return run.stdout.splitlines()[1]


def test_the_layer_brings_no_loader_and_shows_only_its_entry_points():
    symbols = subprocess.check_output(["nm", "-D", LAYER], text=True).splitlines()
    assert {line.split()[-1] for line in symbols if " T " in line} == {
        "clGetExtensionFunctionAddress",
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
        "clDeinitLayer",
    }
    assert "OpenCL" not in subprocess.check_output(["ldd", LAYER], text=True)


def test_programs_are_recorded_and_tuned_however_they_were_made(daemon, folder):
    env, command = foreign(daemon.env), scenario("origins")
    plainly(env, scenario("save_binary", "unseen", folder / "unseen.bin"))
    recipes = {name: [{"restricted": True}] for name in ("included", "linked", "cached")}
    force(daemon, command, recipes, env=env, cwd=folder)
    report = layered(env, command, cwd=folder).report
    assert (report["processes"], report["kernels"], report["tunedKernels"]) == (3, 4, 3)

    found = recording(daemon.folder / "recording")
    sources = {case["name"]: case["source"] for case in found["cases"]}
    assert "void included(" in sources["included"]["files"]["./body.h"]
    assert "void linked(" in sources["linked"]["files"]["embedded.h"]
    assert "void cached(" in sources["cached"]["units"][0]["text"]
    assert "clear the program's own cache" in found["skipped"]["unseen"]


def test_launches_transfers_and_threads_are_recorded_unnoticed(env, folder):
    layered(foreign(env), scenario("habits"), "--record", folder / "recording")

    found = recording(folder / "recording")
    (case,) = found["cases"]
    assert (case["launches"], case["snapshots"][0]) == (31, 0) and case["deviceNs"] > 0
    assert case["launch"]["arguments"][1]["varies"]
    assert found["steps"][:5] == ["overwrite 0", "launch 0", "overwrite 0", "write 0", "read 0"]
    assert found["watchable"] == [False, True, True, True]
    assert found["skipped"] == {"add": "it uses shared virtual memory"}
    for path in (folder / "recording", *(folder / "recording").iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("loader", ["without_layers", "drivers_first"])
def test_other_loaders_take_it_once(env, folder, loader):
    command = scenario(loader, "256:1", "256:1")
    run = layered(foreign(env), command, "--record", folder / "recording")
    assert run.report["launches"] == recording(folder / "recording")["cases"][0]["launches"] == 2


def test_children_keep_every_layer(faults, env):
    script = "import os, pyopencl; pyopencl.get_platforms(); os.system('echo $OPENCL_LAYERS')"
    run = layered(foreign(env), [sys.executable, "-c", script])
    assert run.stdout == f"{env['OPENCL_LAYERS']}:{LAYER}\n"


def test_past_the_limit_kernels_are_skipped_and_the_program_runs_on(env, folder):
    run = layered(env, HEAT, "--record", folder / "recording", "--record-limit", "20000")
    assert checksum(run) == checksum(plainly(env, HEAT))
    (message,) = run.report["messages"]
    assert message.startswith("diffuse was not recorded") and "raise --record-limit" in message
    (case,) = recording(folder / "recording")["cases"]
    assert case["snapshots"] == [] and "raise --record-limit" in case["reason"]


def test_a_file_that_cannot_grow_harms_nothing(env, folder):
    command = [PROGRAMS / "heat", "1024", "3"]
    expected = checksum(plainly(env, command))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))

    run = layered(env, command, "--record", folder / "recording", preexec_fn=limit)
    assert checksum(run) == expected
    assert "diffuse was not recorded: cannot write the recording" in run.report["messages"][0]
    assert recording(folder / "recording")["cases"][0]["launches"] == 3


@pytest.mark.parametrize("name", ["index", "0.journal", "0.data"])
def test_a_cut_or_corrupt_recording_is_refused_by_name(env, folder, tunectl, name):
    layered(env, HEAT, "--record", folder / "recording")
    path = folder / "recording" / name
    whole = path.read_bytes()
    for damaged in whole[: len(whole) // 3], whole[:8] + bytes([whole[8] ^ 1]) + whole[9:]:
        path.write_bytes(damaged)
        assert str(path) in tunectl("tune", "--recording", path.parent, status=1).stderr
