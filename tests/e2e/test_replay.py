"""Tuning recordings of a real program. The fault layer says how long each launch takes."""

import pytest
from fakes import LAUNCH, rule
from harness import BUILD

PROGRAM = BUILD / "tests/replay/replay-program"
HEAD = "__kernel void k(__global const float *in, __global float *out, int n, int step) {\n"
HEAD += "int i = get_global_id(0);\n"
SCALE = "if (i < n) out[i] = in[i] * 3.0f + step;"
LOOK_UP = "out[i] = in[(int)(in[i] * 8.0f)] + 1.0f;"


def variants(**facts):
    return {"call": LAUNCH, "kernel": "lt_k_*", **facts}


FASTER = rule("faster", variants(), {"ns": 500_000})
HALF = pytest.approx(500_000, abs=1)


@pytest.fixture
def tune(faults, daemon, folder):
    """tune(body, *rules, before=, flags=, env=) gives the kernel's result."""

    def run(body, *rules, before="", flags=(), env=None):
        recording = folder / "recording"
        source = before + HEAD + body + "}"
        daemon.tunectl("run", "--record", recording, "--", PROGRAM, input=source, env=env)
        (folder / "include/factor.h").unlink(missing_ok=True)
        faults.set(FASTER, *rules)
        daemon.tunectl("tune", "--recording", recording, "--budget", "1ms", *flags)
        (kernel,) = daemon.call("ListKernels", full=True)["kernels"]
        return kernel

    return run


def outcomes(kernel):
    return [candidate["outcome"] for candidate in kernel["candidates"]]


def test_a_winner_runs_and_gives_the_same(tune, daemon, folder):
    (folder / "include").mkdir()
    (folder / "include/factor.h").write_text("#define FACTOR 3.0f\n")
    env = {"KERNEL_OPTIONS": f"-I {folder}/include"}
    source = {"before": '#include "factor.h"\n', "body": SCALE.replace("3.0f", "FACTOR")}
    kernel = tune(**source, env=env)
    assert kernel["timing"]["plainNs"] == pytest.approx(1_000_000, abs=1)
    assert kernel["timing"]["timeNs"] == HALF
    assert not any(3 in each["recipe"].get("constants", []) for each in kernel["candidates"])
    assert len(kernel["steps"]) == 6

    (folder / "include/factor.h").write_text("#define FACTOR 3.0f\n")
    text = source["before"] + HEAD + source["body"] + "}"
    checked = daemon.tunectl("run", "--check", "--", PROGRAM, input=text, env=env)
    assert "4 of 4 launches" in checked.stderr


def test_wrong_bytes_lose(tune, faults):
    kernel = tune(SCALE, rule("lie", variants(group="1x1"), {"ns": 1000, "skip": True}))
    assert faults.fired("lie") and "rejected" in outcomes(kernel)
    assert kernel["timing"]["timeNs"] == HALF


def test_a_crash_costs_only_that_candidate(tune, faults):
    kernel = tune(SCALE, rule("crash", variants(group="1x1"), {"crash": True}))
    assert faults.fired("crash") and "failed" in outcomes(kernel)
    assert kernel["timing"]["timeNs"] == HALF


def test_a_kernel_that_crashes_as_it_is_is_left_alone(tune):
    kernel = tune(SCALE, rule("crash", {"call": LAUNCH, "kernel": "k"}, {"crash": True}))
    assert "launching it as it is" in kernel["reason"] and not kernel["options"]


def test_a_kernel_that_disagrees_with_itself_is_left_alone(tune):
    kernel = tune(SCALE, rule("race", {"call": LAUNCH, "kernel": "k"}, {"skip": True}, after=1))
    assert "disagrees with itself" in kernel["reason"]


@pytest.mark.parametrize(
    ("body", "dull_steps", "tuned"), [(SCALE, 9, True), (LOOK_UP, 1, True), (LOOK_UP, 9, False)]
)
def test_dull_data_give_way_to_other_data(tune, body, dull_steps, tuned):
    kernel = tune(body, env={"DULL_STEPS": dull_steps})
    assert "recipe" in kernel if tuned else "too dull" in kernel["reason"]


def test_a_kernel_that_prints_is_left_alone(tune):
    assert "prints" in tune('if (i == 0) printf("%d\\n", step);' + SCALE)["reason"]


def test_a_source_may_ask_whether_a_builtin_is_a_macro(tune):
    before = "#ifndef min\n#define min(a, b) ((a) < (b) ? (a) : (b))\n#endif\n"
    assert "recipe" in tune("out[i] = in[min(i + 1, n - 1)];", before=before)


def test_a_compilers_log_is_kept_as_one_line(tune):
    # PoCL defines this name, which nobody would ask it about.
    kernel = tune(SCALE, before="#ifdef IMG_RO_AQ\n#endif\n")
    (reason, *_) = [each["reason"] for each in kernel["candidates"] if "reason" in each]
    assert "other macros" in reason and "\n" not in reason
