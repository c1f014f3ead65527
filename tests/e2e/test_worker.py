"""The worker's own protocol, on PoCL."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from fakes import info, launches, rule
from harness import BUILD

WORKER = BUILD / "tuner/layouttune-worker"
BODY = "LT_KERNEL(own, LT_IN(src), LT_OUT(dst)) {{\n    {}\n}}\n"


class Worker:
    def __init__(self, process):
        self.process = process
        self.device = self.ask({"do": "list"})["done"]["devices"][0]

    def ask(self, request):
        """The last line of the reply. Those before it are left in `self.lines`."""
        text = request if isinstance(request, str) else json.dumps(request)
        print(text, file=self.process.stdin, flush=True)
        self.lines = []
        for line in map(json.loads, self.process.stdout):
            if "done" in line or "error" in line:
                return line
            self.lines.append(line)
        return None

    def tune(self, source=None, manifest=None, widths=(1,), shape=(24, 8), **fields):
        problem = {"pattern": "own" if source else "map", "elementType": "u8", "shape": shape}
        request = {
            "do": "tune",
            "device": 0,
            "model": self.device["model"],
            "driver": self.device["driver"],
            "effort": "quick",
            "problem": {**problem, "storages": ["buffer"], "vectorWidths": widths},
            "budgetMs": 1,
        }
        if source:
            request["workload"] = {"name": "own", "source": source, "sourceFile": "own.cl"}
            request["workload"]["manifest"] = manifest and json.dumps(manifest)
        return self.ask({**request, **fields})


@pytest.fixture
def worker(faults, env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([WORKER], env=env, text=True, **pipes) as process:
        yield Worker(process)
    assert process.returncode == 0


def error_of(reply, name):
    assert reply["error"]["name"].endswith(name)
    return reply["error"]["message"]


def test_a_bad_request_is_refused_and_the_next_is_served(worker):
    assert "not JSON" in error_of(worker.ask("{"), "InvalidProblem")
    assert "dance" in error_of(worker.ask({"do": "dance"}), "InvalidProblem")
    assert "rescan" in error_of(worker.tune(driver="0" * 16), "NoDevice")
    assert "rescan" in error_of(worker.tune(device=9), "NoDevice")
    assert worker.tune()["done"]["timing"]["tie"]
    assert any(line.get("trying") for line in worker.lines)


def test_a_missing_library_is_named(env):
    call = [WORKER, "--driver", "libabsent.so"]
    output = subprocess.check_output(call, input='{"do":"list"}\n', env=env, text=True)
    assert "libabsent.so" in error_of(json.loads(output), "NoDevice")


def test_kernels_are_compiled_once_for_all_sizes(worker, faults):
    worker.tune()
    faults.set(rule("built", {"call": "clBuildProgram"}), rule("launched", launches()))
    assert "done" in worker.tune(shape=(24, 7))
    assert faults.fired("launched") and not faults.fired("built")


def test_a_memory_budget_means_fewer_rows(worker):
    result = worker.tune(shape=(24, 8), memoryBudgetBytes=24 * 4 * 6)["done"]
    assert result["measuredShape"] == [24, 4]
    assert result["layout"]["sizeBytes"] == 24 * 8


def test_a_compile_error_has_the_users_line(worker):
    message = error_of(worker.tune(BODY.format("nonsense;")), "BadWorkload")
    assert "own.cl:2" in message


def test_an_unrepeatable_kernel_is_refused(worker):
    source = BODY.format("lt_write(dst, 0, get_local_size(0) / 8);")
    message = error_of(worker.tune(source), "BadWorkload")
    assert "two runs" in message and "dst at (0, 0)" in message


def test_a_result_that_depends_on_the_layout_is_rejected(worker):
    source = BODY.format('printf("chatter\\n"); lt_write(dst, 0, LT_WIDTH);')
    result = worker.tune(source, widths=(1, 2), budgetMs=0)["done"]
    rejected = [each for each in result["candidates"] if each["outcome"] == "rejected"]
    assert "is 2 where plain gave 1" in rejected[0]["reason"]
    assert result["layout"]["vectorWidth"] == 1


def test_an_array_updated_in_place_is_refilled(worker):
    source = "LT_KERNEL(own, LT_INOUT(data)) { lt_write(data, 0, lt_read(data, 0) + 1); }"
    result = worker.tune(source, widths=(2,))["done"]
    assert result["layout"]["vectorWidth"] == 2


def timer_ticks_every(ns):
    query = {"call": "clGetDeviceInfo", "key": 0x1025}
    return rule("timer", query, {"bytes": list(struct.pack("N", ns))})


def test_launches_too_short_for_the_timer_are_batched(worker, faults):
    faults.set(timer_ticks_every(250_000), rule("launched", launches()))
    timing = worker.tune()["done"]["timing"]
    samples = sum(1 for line in worker.lines if line.get("trying"))
    assert timing["timeNs"] == 1_000_000
    assert len(faults.fired("launched")) > 4 * 2 * samples


def test_a_driver_with_no_timer_is_refused(worker, faults):
    faults.set(timer_ticks_every(0))
    assert "no timer" in error_of(worker.tune(), "Unsupported")


def children(worker):
    pid = worker.process.pid
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="compiling aside needs a spare core")
def test_a_large_gpu_compiles_in_children_and_outlives_them(faults, worker):
    builds = rule("build", {"call": "clBuildProgram"})
    faults.set(info("type", 4), info("memory", 8 << 30), builds)
    worker.device = worker.ask({"do": "list"})["done"]["devices"][0]

    assert "done" in worker.tune()
    [child] = children(worker)
    assert child in {facts["pid"] for facts in faults.fired("build")}
    assert "own.cl:2" in error_of(worker.tune(BODY.format("typo;")), "BadWorkload")

    os.kill(child, signal.SIGKILL)
    assert "done" in worker.tune(BODY.format("lt_write(dst, 0, lt_read(src, 0) + 9);"))


def test_a_small_memory_budget_leaves_no_room_for_children(faults, worker):
    faults.set(info("type", 4), info("memory", 80 << 30))
    worker.device = worker.ask({"do": "list"})["done"]["devices"][0]

    assert "done" in worker.tune(memoryBudgetBytes=1 << 30)
    assert children(worker) == []
