"""Candidates that lie, hang or crash, and clocks that mislead."""

import pytest
from fakes import IMPATIENT, array_of, candidates, kernel_of, launches, refusal, rule
from harness import problem, wait_until

# A quick search ends on the wall clock, so these tests rely only on what it always tries: plain, a
# buffer with vectors, and an image.
CHOICES = problem(storages=["buffer", "image"])
VECTORS = launches(width=4, images=False)
IMAGES = launches(images=True)
FAST_VECTORS = rule("vectors", VECTORS, {"ns": 500_000})


def kinds(found):
    return {(array_of(each)["storage"], kernel_of(each)["vectorWidth"]) for each in found}


def test_the_fastest_candidate_wins_with_its_scripted_time(faults, daemon):
    faults.set(FAST_VECTORS, rule("images", IMAGES, {"ns": 750_000}))
    answer = daemon.tune(CHOICES)

    assert kinds([answer]) == {("buffer", 4)}
    assert (answer["timing"]["timeNs"], answer["timing"]["plainNs"]) == (500_000, 1_000_000)


@pytest.mark.parametrize("lie", ["spoil", "skip"])
@pytest.mark.parametrize("liar, runner_up", [("buffer", "image"), ("image", "buffer")])
def test_a_fast_wrong_candidate_is_rejected(faults, daemon, lie, liar, runner_up):
    launches_of = {"buffer": VECTORS, "image": IMAGES}
    faults.set(
        rule("lie", launches_of[liar], {"ns": 250_000, lie: True}),
        rule("honest", launches_of[runner_up], {"ns": 500_000}),
    )
    answer = daemon.tune(CHOICES)

    assert faults.fired("lie")
    assert (answer["layout"]["storage"], answer["timing"]["timeNs"]) == (runner_up, 500_000)
    rejected = candidates(daemon, CHOICES, "rejected")
    assert {array_of(candidate)["storage"] for candidate in rejected} == {liar}
    assert all(candidate["reason"] for candidate in rejected)
    assert min(candidate["timeNs"] for candidate in candidates(daemon, CHOICES, "timed")) == 500_000
    flags = "--shape", "64x16", "--storage", "buffer,image", "--vector-width", "1,4"
    assert "rejected" in daemon.tunectl("explain", *flags).stdout


def test_a_kernel_that_is_wrong_in_some_work_group_sizes_never_wins_with_those(faults, daemon):
    scalar = problem(vectorWidths=[1])
    faults.set(rule("seen", launches()))
    daemon.tune(scalar)
    groups = list(dict.fromkeys(launch["group"] for launch in faults.fired("seen")))

    def spoil_all_but(honest):
        others = launches(group=f"!({'|'.join(honest)})")
        faults.set(rule("lie", others, {"ns": 250_000, "spoil": True}))

    # Plain runs in two sizes. If even those disagree, there is nothing to compare others with.
    spoil_all_but(groups[:1])
    assert refusal(daemon.tune, scalar).name == "BadWorkload"
    assert faults.fired("lie")

    spoil_all_but(groups[:2])
    group = daemon.tune(scalar, effort="normal", budgetMs=6000)["layout"]["workGroup"]
    assert faults.fired("lie")
    assert f"{group[0]}x{group[1]}" in groups[:2]


def test_a_slightly_faster_image_does_not_repay_one_pass(faults, daemon):
    either = problem(storages=["buffer", "image"], vectorWidths=[1])
    faults.set(rule("image", IMAGES, {"ns": 980_000}))
    answer = daemon.tune(either, passes=1)

    assert faults.fired("image")
    assert answer["layout"]["storage"] == "buffer"
    assert (answer["timing"]["timeNs"], answer["timing"]["conversionNs"]) == (1_000_000, 0)
    options = daemon.call("GetResult", problem=either)["result"]["options"]
    image = next(option for option in options if array_of(option)["storage"] == "image")
    assert image["timeNs"] == 980_000 and image["conversionNs"] > 20_000


def test_a_much_faster_image_wins_from_its_break_even_on(faults, daemon):
    either = problem(storages=["buffer", "image"], vectorWidths=[1])
    faults.set(rule("image", IMAGES, {"ns": 700_000}))
    timing = daemon.tune(either)["timing"]

    assert timing["timeNs"] == 700_000
    passes = timing["breakEvenPasses"]
    assert (passes - 1) * 300_000 <= timing["conversionNs"] <= passes * 300_000
    assert daemon.query(either, passes=passes - 1)["layout"]["storage"] == "buffer"
    assert daemon.query(either, passes=passes + 1)["layout"]["storage"] == "image"


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_candidate_that_takes_the_driver_down_is_skipped_from_then_on(faults, make_daemon, fault):
    daemon = make_daemon(config=IMPATIENT)
    other = problem(vectorWidths=[1])
    daemon.tune(other)

    faults.set(FAST_VECTORS, rule("down", IMAGES, {fault: True}))
    with daemon.connect() as client:
        client.send("Tune", {"problem": CHOICES, "effort": "quick"})
        wait_until(lambda: faults.fired("down"))
        assert daemon.query(other)["source"] == "measured"
        (reply,) = client.replies()
    assert kinds([reply["answer"]]) == {("buffer", 4)}
    failed = candidates(daemon, CHOICES, "failed")
    assert {array_of(candidate)["storage"] for candidate in failed} == {"image"}
    assert all({"hang": "hung", "crash": "crashed"}[fault] in each["reason"] for each in failed)

    victims = len(faults.fired("down"))
    assert kinds([daemon.restart().tune(CHOICES)]) == {("buffer", 4)}
    assert len(faults.fired("down")) == victims
