"""Random OpenCL calls, with layouts forced on, must give what they give without the layer."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from fakes import LAUNCH, rule
from harness import TUNECTL, merged
from layered import SEQUENCES, force, layered, layout, plainly

SEEDS = int(os.environ.get("LAYOUTTUNE_SEEDS", "30"))
INJECTED = -9999
TRANSPOSED = layout(0, "transposed"), layout(1, "transposed")
RECIPES = {
    "blend": [{"layouts": TRANSPOSED}, {"local": [8, 2, 1]}],
    "bump": [{"layouts": [layout(0, "pitched", padUnits=3)]}],
    "split": [{"layouts": [layout(0, "image"), layout(1, "transposed", blockRows=4)]}],
    "copy": [],
    "shade": [{"layouts": [layout(0, "buffer"), layout(1, "buffer")]}],
}


def lines(seeds, steps=150, threads=1):
    return "".join(f"{seed} {steps} {threads}\n" for seed in seeds)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def forced(env, cache, make_daemon):
    """The environment in which the program's kernels have RECIPES."""
    env["XDG_CACHE_HOME"] = str(cache)
    daemon = make_daemon()
    force(daemon, [SEQUENCES], RECIPES, input=lines([0], steps=0))
    return daemon.env


def unlayered(env, script):
    return plainly(env, [SEQUENCES], input=script).stdout


def test_sequences_give_the_same_results(forced):
    script = lines(range(SEEDS))
    run = layered(merged(forced, {"LAYOUTTUNE_LOG": 1}), [SEQUENCES], input=script)
    assert run.stdout == unlayered(forced, script)
    assert "not used" not in run.stderr and "on the host" not in run.stderr
    assert run.report["tunedKernels"] == 4
    assert run.report["tunedLaunches"] > run.report["launches"] / 2
    assert run.report["conversions"] > 30 * SEEDS


def test_threads_that_share_a_context_get_the_same_results(forced, folder):
    script = lines(range(0, SEEDS, 4), threads=4)
    expected = unlayered(forced, script)
    run = layered(forced, [SEQUENCES], input=script)
    assert run.stdout == expected and run.report["conversions"] > SEEDS
    assert layered(forced, [SEQUENCES], "--record", folder / "all", input=script).stdout == expected


def test_check_runs_both_and_finds_no_difference(forced):
    script = lines(range(3)) + lines([3], threads=3)
    run = layered(forced, [SEQUENCES], "--check", input=script)
    assert run.stdout == unlayered(forced, script)
    assert run.report["checkedLaunches"] == run.report["tunedLaunches"] > 100
    assert run.report["differingLaunches"] == 0


def test_check_finds_a_difference_and_gives_the_program_the_original(faults, forced):
    script = lines([0], steps=0)
    faults.set(rule("wrong", {"call": LAUNCH, "kernel": "@(bump?*|?*bump*)"}, {"spoil": True}))
    run = layered(forced, [SEQUENCES], "--check", input=script)
    assert run.stdout == unlayered(forced, script)
    assert run.report["differingLaunches"] == len(faults.fired("wrong")) > 0
    assert "bump gives other bits in argument 0 when it is tuned" in run.report["messages"]


class Conversation:
    """The program, kept running so that each line costs little."""

    def __init__(self, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [TUNECTL, "run", "--", SEQUENCES]
        self.process = subprocess.Popen(command, env=env, text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=120)
        assert self.process.returncode == 0

    def run(self, line):
        """Its digest, and the calls that it saw refused."""
        print(line, end="", file=self.process.stdin, flush=True)
        refused = []
        while (reply := self.process.stdout.readline()).startswith("refused"):
            refused.append(reply.split()[1])
        return reply, refused


def test_a_conversion_that_is_left_out_is_noticed(faults, forced):
    line = lines([0], steps=0)
    expected, missed = unlayered(forced, line), []
    with Conversation(forced) as program:
        for count in itertools.count():
            when = {"call": LAUNCH, "kernel": "lt_convert*"}
            faults.set(rule("skipped", when, {"skip": True}, after=count, times=1))
            digest, _ = program.run(line)
            if not faults.fired("skipped"):
                break
            missed += [count] * (digest == expected)
            # Other data, so that freed memory does not hold the right bytes by chance.
            faults.set()
            program.run(lines([3], steps=0))
    assert digest == expected
    # Three conversions fill an output that the kernel then overwrites.
    assert count > 8 and len(missed) <= 3


@pytest.mark.parametrize("seed", [0, 1], ids=["one queue", "three queues"])
def test_each_call_may_fail(faults, forced, seed):
    line = lines([seed], steps=0)
    expected, own = unlayered(forced, line), set()
    # With one queue, the calls that set things up are the same as with three.
    calls = "cl*" if seed else "cl@(Enqueue*|CreateBuffer|Wait*|Finish)"
    with Conversation(forced) as program:
        assert program.run(line) == (expected, [])
        for count in itertools.count():
            faults.set(rule("one", {"call": calls}, {"error": INJECTED}, after=count, times=1))
            digest, refused = program.run(line)
            if not (fired := faults.fired("one")):
                break
            call, kernel = fired[0]["call"], fired[0].get("kernel", "copy")
            assert digest == expected, fired
            assert refused in ([], [call] * (kernel in RECIPES)), fired
            own |= set() if refused else {call}
    assert own >= {LAUNCH, "clCreateBuffer", "clEnqueueCopyImageToBuffer"}


def test_memory_comes_back_through_the_host_if_the_device_will_not_convert_it(faults, forced):
    script = lines([0], steps=0)
    faults.set(rule("kernels", {"call": LAUNCH, "kernel": "lt_convert*"}, {"error": -30}, after=2))
    run = layered(merged(forced, {"LAYOUTTUNE_LOG": 1}), [SEQUENCES], input=script)
    assert run.stdout == unlayered(forced, script)
    assert "converting memory on the host" in run.stderr


def test_a_corrupt_cache_is_made_again(forced, cache):
    script = lines([0], steps=0)
    first = layered(forced, [SEQUENCES], input=script)
    for path in Path(cache).glob("layouttune/*/*"):
        path.write_bytes(path.read_bytes()[:-3])
    assert layered(forced, [SEQUENCES], input=script) == first
