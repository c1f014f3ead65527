"""Which launches get a winner, and what happens when something is missing."""

import signal
import socket
from pathlib import Path

import pytest
from fakes import LAUNCH, info, rule
from harness import merged
from layered import (
    LAYER,
    force,
    foreign,
    layered,
    layout,
    plainly,
    recording,
    result_record,
    scenario,
)
from records import kernel_maker, load

WINNER = {"constants": [1], "layouts": [layout(0, "transposed")]}
ANY_SIZE = {"local": [32, 1, 1]}
ONCE = scenario("launches", "256:1")


@pytest.fixture
def tuned(daemon):
    """The environment in which `add` has WINNER, and then ANY_SIZE, for 256 items and k = 1."""
    env = foreign(daemon.env)
    option = {"conversionNsPerMib": 10_240_000}  # ten launches for each conversion
    force(daemon, ONCE, {"add": [WINNER, ANY_SIZE]}, env=env, option=option)
    return env


def report(env, command):
    """Asserts that the layer itself says nothing."""
    run = layered(env, command)
    assert run.stdout == run.stderr == ""
    return run.report


def counts(env, *words):
    found = report(env, scenario("launches", *words))
    return found["tunedLaunches"], found["conversions"]


def test_memory_stays_in_its_layout_between_launches(tuned):
    found = report(tuned, scenario("launches", *["256:1"] * 50))
    assert (found["tunedKernels"], found["tunedLaunches"], found["conversions"]) == (1, 50, 2)
    assert found["savedNs"] == 50 * 3000 - 2 * 10_000


def test_other_launches_get_the_steps_whose_conditions_they_meet(tuned):
    assert counts(tuned, "256:2", "512:1", "128:7") == (3, 0)
    # One that the work-group does not divide, and one far from what was measured.
    assert counts(tuned, "250:1", "4096:1") == (0, 0)


@pytest.mark.parametrize("wrong", [False, True], ids=["right", "wrong"])
def test_a_winner_is_adapted_to_another_size_only_after_trials(faults, daemon, wrong):
    recipe = {"constants": [1], "layouts": [layout(0, "transposed", row=64)]}
    env, option = foreign(daemon.env), {"plain_ns": 10**9}
    force(daemon, scenario("rows", "64", "1"), {"rows": [recipe]}, env=env, option=option)
    faults.set(
        rule("original", {"call": LAUNCH, "kernel": "rows"}, {"sleepMs": 30}),
        rule("variant", {"call": LAUNCH, "kernel": "lt_rows*"}, {"spoil": True} if wrong else {}),
    )
    first, again = (report(env, scenario("rows", "100", n)) for n in ("30", "3"))
    if wrong:
        assert first["tunedLaunches"] == again["tunedLaunches"] == 0
        return
    assert 0 < first["tunedLaunches"] <= 25 and again["tunedLaunches"] == 3
    variants = Path(env["XDG_CACHE_HOME"]).glob("layouttune/variants/*")
    assert any(b"from rows of 100 x 4 bytes" in path.read_bytes() for path in variants)


def test_a_trial_that_ended_the_program_is_not_repeated(faults, daemon):
    env, option = foreign(daemon.env), {"plain_ns": 10**9}
    force(
        daemon, scenario("rows", "64", "1"), {"rows": [{"constants": [1]}]}, env=env, option=option
    )
    faults.set(rule("crash", {"call": LAUNCH, "kernel": "lt_rows*"}, {"crash": True}))
    with pytest.raises(AssertionError):
        report(env, scenario("rows", "100", "30"))
    assert faults.fired("crash")
    assert report(env, scenario("rows", "100", "30"))["tunedLaunches"] == 0


def test_many_small_cases_do_not_each_get_a_fallback_built(daemon):
    env, folder, sizes = foreign(daemon.env), daemon.folder / "recording", range(256, 512, 64)
    layered(env, scenario("launches", *(f"{size}:1" for size in sizes)), "--record", folder)
    make, recipes = kernel_maker(daemon), [{"constants": [1]}, {"fixedGrid": True}]
    cases = recording(folder)["cases"]
    load(daemon, *(result_record(make, case, recipes, plain_ns=10**8) for case in cases))
    assert counts(env, *(f"{size}:2" for size in sizes)) == (2, 0)
    # The fourth launch has lost enough. Other values keep the winner from being adapted.
    assert counts(env, "256:2", "320:2", *(f"384:{k}" for k in range(2, 7))) == (4, 0)


def test_no_trial_waits_inside_a_callback(daemon):
    env, option = foreign(daemon.env), {"plain_ns": 10**9}
    force(daemon, ONCE, {"add": [{"constants": [1]}]}, env=env, option=option)
    # The driver's only thread runs the callbacks, so a wait there would never end.
    env = merged(env, {"POCL_MAX_PTHREAD_COUNT": 1})
    assert report(env, scenario("from_callbacks", "256", "12"))["launches"] == 12


def test_build_options_from_the_environment_leave_a_program_alone(tuned):
    assert counts(merged(tuned, {"POCL_EXTRA_BUILD_FLAGS": "-Dk=other"}), "256:1") == (0, 0)


def test_a_layout_is_given_up_when_it_stops_paying(tuned):
    launches, conversions = counts(tuned, *["256:1:touch"] * 100)
    assert launches == 100 and 2 <= conversions <= 10


def test_winners_apply_under_a_loader_without_layers(tuned):
    assert report(tuned, scenario("without_layers", "256:1"))["conversions"] == 2


def test_reference_counts_are_the_programs_own(tuned):
    expected = plainly(tuned, scenario("reference_counts")).stdout
    run = layered(tuned, scenario("reference_counts", *expected.split()))
    assert (run.stdout, run.report["conversions"]) == (expected, 4)


def test_calls_that_pass_the_layer_by_end_layouts(tuned):
    found = report(tuned, scenario("command_buffers"))
    assert (found["tunedLaunches"], found["conversions"]) == (2, 2)


def test_the_layers_memory_goes_first(faults, tuned):
    command = scenario("allocate_later", "5000")
    refused = rule("full", {"call": "clCreateBuffer", "bytes": 20000}, {"error": -4}, times=1)
    for shortage in refused, info("memory", 28000):
        faults.set(shortage)
        run = layered(merged(tuned, {"LAYOUTTUNE_LOG": 1}), command)
        assert "device memory is short" in run.stderr
        assert (run.report["tunedLaunches"], run.report["conversions"]) == (2, 2)


def test_a_stale_result_or_a_failed_build_ends_in_the_original(faults, tuned):
    faults.set(info("driver_version", "next"))
    found = report(tuned, ONCE)
    assert found["tunedLaunches"] == 0 and "stale" in found["messages"][0]

    faults.set(rule("build", {"call": "clBuildProgram"}, {"error": -11}, after=1))
    assert report(tuned, ONCE)["tunedLaunches"] == 0 and faults.fired("build")


def test_a_missing_stopped_or_mute_daemon_ends_in_the_original(tuned, daemon, folder):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert counts(tuned, "256:1") == (0, 0)
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(folder / "dead"))
    assert counts(merged(tuned, {"LAYOUTTUNE_SOCKET": folder / "dead"}), "256:1") == (0, 0)


def test_a_service_sets_the_layer_itself_and_a_warm_cache_starts_no_process(tuned):
    service = merged(tuned, {"OPENCL_LAYERS": LAYER})
    assert plainly(service, ONCE).stderr == ""
    done = plainly(merged(service, {"LAYOUTTUNE_LOG": 1}), scenario("count_children", "256:1"))
    assert done.stderr == "layouttune: add runs tuned\n"
    assert done.stdout.splitlines()[-1] == "0"


def test_ffmpeg_is_tuned_and_gives_the_same_frames(faults, daemon):
    faults.set(rule("slow images", {"call": LAUNCH, "images": True}, {"ns": 50_000_000}))
    env = foreign(daemon.env)
    command = ["ffmpeg", "-v", "error", "-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o"]
    command += ["-f", "lavfi", "-i", "testsrc2=s=320x240", "-frames:v", "6", "-vf"]
    command += ["format=gray,hwupload,sobel_opencl,hwdownload,format=gray", "-f", "md5", "-"]
    tuning = layered(env, command, "--tune", "--effort", "quick", "--accept-noisy")
    run = layered(env, command)
    assert run.stdout == tuning.stdout == plainly(env, command).stdout
    assert run.report["tunedLaunches"] == run.report["launches"] > 0
    assert run.report["conversions"] > 0
