"""Devices that are busy, and clocks that do not time one command."""

from fakes import launches, refusal, rule
from harness import problem

EVERYTHING = {"call": "clEnqueue*"}
FAST_VECTORS = rule("vectors", launches(width=4), {"ns": 500_000})


def slow_down(faults, daemon, **counts):
    """Makes the next tune's launches take three times as long, from halfway on."""
    faults.set(FAST_VECTORS, rule("launch", launches()))
    daemon.tune(problem())
    half = len(faults.fired("launch")) // 2
    faults.set(FAST_VECTORS, rule("drift", launches(), {"percent": 300}, after=half, **counts))


def test_a_tune_waits_for_a_busy_device_and_goes_on(faults, daemon):
    slow_down(faults, daemon, times=170)
    answer = daemon.tune(problem(), budgetMs=60_000)

    assert len(faults.fired("drift")) == 170
    assert (answer["timing"]["timeNs"], answer["timing"]["plainNs"]) == (500_000, 1_000_000)
    assert "note" not in answer


def test_a_device_that_stays_busy_past_the_budget_changes_nothing(faults, daemon):
    slow_down(faults, daemon)
    before = daemon.call("GetResult", problem=problem())
    error = refusal(daemon.tune, problem(), budgetMs=2000)

    assert error.name == "DeviceBusy" and "--accept-noisy" in error.message
    assert daemon.call("GetResult", problem=problem()) == before


def test_a_noisy_result_is_kept_if_accepted_and_says_so(faults, daemon):
    slow_down(faults, daemon)
    answer = daemon.tune(problem(), acceptNoisy=True)

    assert answer["layout"]["vectorWidth"] == 4 and "noisy" in answer["note"]
    assert daemon.call("GetResult", problem=problem())["result"]["noisy"]


def test_a_driver_that_times_whole_batches_and_copies_on_the_host(faults, daemon):
    host_copy = rule("copy", {"call": "clEnqueueCopyBuffer"}, {"ns": 50_000_000})
    faults.set(FAST_VECTORS, host_copy, rule("batch", EVERYTHING, {"batched": True}))
    timing = daemon.tune(problem())["timing"]

    assert faults.fired("batch")
    assert (timing["timeNs"], timing["plainNs"]) == (500_000, 1_000_000)
    assert timing["ceilingNs"] == 1_000_000
