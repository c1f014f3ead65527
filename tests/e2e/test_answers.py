"""Answers over the socket. tests/store/answers.c has the finer points."""

from fakes import refusal
from harness import problem
from records import PICTURE, load, maker, recipe


def test_each_source(daemon):
    make = maker(daemon)
    assert daemon.query(PICTURE)["source"] == "default"
    load(daemon, make(driver="0" * 16))
    assert daemon.query(PICTURE)["source"] == "stale"
    load(daemon, make("padded"))
    answer = daemon.query(PICTURE)
    assert (answer["source"], answer["layout"]["strideBytes"]) == ("measured", [4, 1024])
    answer = daemon.query({**PICTURE, "shape": [300, 10]})
    assert (answer["source"], answer["layout"]["strideBytes"]) == ("estimated", [4, 1200])
    assert daemon.query(PICTURE, passes=1)["layout"]["order"] == "interleaved"


def test_a_caller_with_another_driver_or_model_never_gets_measured(daemon):
    record = maker(daemon)()
    own = {key: record["result"][key] for key in ("model", "driver")}
    load(daemon, record)
    assert daemon.query(PICTURE, device=own)["source"] == "measured"
    assert daemon.query(PICTURE, device={**own, "driver": "1" * 16})["source"] == "stale"
    answer = daemon.query(PICTURE, device={**own, "model": "1" * 16})
    assert answer["source"] == "default"
    assert answer["note"]


def test_an_unknown_name_is_answered_and_a_meaningless_problem_is_not(daemon):
    answer = daemon.query({**PICTURE, "pattern": "not_yet"})
    assert answer["source"] == "default"
    assert "not_yet" in answer["note"]
    error = refusal(daemon.query, {**PICTURE, "pattern": "transpose", "shape": [9]})
    assert error.name == "InvalidProblem"
    assert refusal(daemon.query, {**PICTURE, "shape": [2**20, 2**20]}).name == "LimitExceeded"


def test_a_pipeline_shares_one_layout(daemon):
    make = maker(daemon)
    options = [{"recipe": recipe("planar", 8), "timeNs": 1500}]
    load(daemon, make(), make("padded", {**PICTURE, "pattern": "stencil"}, options=options))
    stages = [{"pattern": "map"}, {"pattern": "stencil"}]
    answer = daemon.query({**PICTURE, "pattern": None}, pipeline=stages)
    assert answer["source"] == "measured"
    assert [s["arrays"][0]["layout"]["order"] for s in answer["stages"]] == ["planar", "planar"]
    assert [s["kernels"][0]["vectorWidth"] for s in answer["stages"]] == [4, 8]


def test_a_tuned_pipeline_is_measured(faults, daemon):
    shared = problem(pattern=None, vectorWidths=[1])
    stages = [{"pattern": "map"}, {"pattern": "column", "weight": 2}]
    answer = daemon.tune(shared, pipeline=stages)
    assert answer["source"] == "measured"
    assert len({tuple(s["arrays"][0]["layout"]["strideBytes"]) for s in answer["stages"]}) == 1
    assert daemon.restart().query(shared, pipeline=stages) == answer


def test_a_brief_answer_lacks_only_what_follows_from_the_recipe(daemon):
    load(daemon, maker(daemon)())
    whole = daemon.query(PICTURE)
    del whole["deviceName"]
    emptied = {"buildOptions": "", "arrays": [], "kernels": []}
    assert all(whole[key] for key in emptied)
    assert daemon.query(PICTURE, brief=True) == whole | emptied


def test_a_replaced_result_answers_for_its_neighbours_at_once(daemon):
    make = maker(daemon)
    for seconds, order in enumerate(["planar", "padded", "planar"], 1):
        load(daemon, make(order, tunedAtUnixSeconds=seconds))
        assert daemon.query({**PICTURE, "shape": [seconds, 9]})["layout"]["order"] == order
