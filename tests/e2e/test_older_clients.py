"""A caller of release 1.0 never gets a recipe that it cannot run, whatever won."""

import json

import pytest
from harness import INTERFACE
from records import END, HEADER, PICTURE, load, maker, pages, recipe

# All that the library and the macro header of release 1.0 know of a recipe and a layout.
ARRAY_KEYS = {"storage", "order", "alignBytes", "oddPitch", "foldTexels", "packedTexels", "handoff"}
KERNEL_KEYS = {"vectorWidth", "workGroup", "lanes", "steps", "tile"}
FEATURES = ["generated_kernels", "channel_blocks", "tiles", "swapped_axes"]
WIDE = {**PICTURE, "channels": 8}
NEW = {
    "blocks-of-pixels": ({}, {"blockY": 4}),
    "channel-blocks": ({"order": "planar", "channelBlock": 4}, {}),
    "tiles": ({"tileWidth": 4, "tileHeight": 4}, {}),
    "swapped-axes": ({"swapAxes": True}, {}),
}


def new_result(make, kind, problem=WIDE):
    array, kernel = NEW[kind]
    winner = recipe("interleaved", 1)
    winner["arrays"] = [each | array for each in winner["arrays"]]
    winner["kernels"][0] |= kernel
    options = [{"recipe": recipe("planar", 4), "timeNs": 2000, "conversionNs": 9000}]
    return make(problem={**problem, "features": FEATURES}, recipe=winner, options=options)


def ask_as_release_1(daemon, problem, **others):
    """The request as that library prints it."""
    device = daemon.call("ListDevices")["devices"][0]
    keys = {"model": device["model"], "driver": device["driver"]}
    parameters = {"problem": problem, "device": keys, "brief": True, **others}
    call = {"method": f"{INTERFACE}.Query", "parameters": parameters}
    with daemon.connect() as client:
        client.socket.sendall(json.dumps(call, separators=(",", ":")).encode() + b"\0")
        return next(client.replies())


def assert_release_1_runs(answer):
    for holder in (answer, *answer.get("stages", [])):
        assert all(set(array) <= ARRAY_KEYS for array in holder["recipe"]["arrays"])
        assert all(set(kernel) <= KERNEL_KEYS for kernel in holder["recipe"]["kernels"])
    assert "blockSizes" not in answer["layout"]


@pytest.mark.parametrize("kind", NEW)
def test_the_best_recipe_that_it_can_run_answers(daemon, kind):
    make = maker(daemon)
    record = new_result(make, kind)
    load(daemon, record, new_result(make, kind, {**WIDE, "pattern": "stencil"}))
    assert daemon.query({**WIDE, "features": FEATURES})["recipe"] == record["result"]["recipe"]

    answer = ask_as_release_1(daemon, WIDE)
    assert (answer["source"], answer["recipe"]) == ("measured", recipe("planar", 4))
    assert answer["timing"]["timeNs"] == 2000

    stages = [{"pattern": "map"}, {"pattern": "stencil"}]
    nameless = {key: value for key, value in WIDE.items() if key != "pattern"}
    listed = daemon.call("ListResults")["results"][0]["problem"]
    for answer in (
        ask_as_release_1(daemon, {**WIDE, "shape": [300, 64]}),
        ask_as_release_1(daemon, {**WIDE, "sourceHash": "0" * 16}),
        ask_as_release_1(daemon, WIDE, passes=10**6),
        ask_as_release_1(daemon, nameless, pipeline=stages),
        daemon.query(listed),
        daemon.call("GetResult", problem=listed)["answer"],
        daemon.tune(WIDE, background=True),
    ):
        assert_release_1_runs(answer)
        assert answer["layout"]["order"] == "planar"
    assert daemon.call("GetStatus")["jobs"] == []


def test_an_export_that_release_1_would_misread_has_version_2(daemon):
    make = maker(daemon)
    load(daemon, make(problem={**PICTURE, "pattern": "stencil"}))
    old = pages(daemon, "Export", "records")
    assert (old[0], old[-1]) == (HEADER, END)

    pins = [{"array": 0, "recipe": {"storage": "buffer", "order": "planar"}}]
    only_an_option = [{"recipe": new_result(make, "tiles")["result"]["recipe"], "timeNs": 2000}]
    for name, record in {
        "map": new_result(make, "tiles"),
        "signed": make(
            problem={**PICTURE, "pattern": "signed", "sourceHash": "1" * 16, "elementType": "i8"}
        ),
        "pinned": make(
            problem={**PICTURE, "pattern": "pinned", "sourceHash": "1" * 16, "pins": pins}
        ),
        "option": make(
            problem={**WIDE, "pattern": "option", "sourceHash": "1" * 16}, options=only_an_option
        ),
    }.items():
        load(daemon, record)
        header, _, _ = pages(daemon, "Export", "records", pattern=name)
        assert header["header"]["version"] == 2
    assert pages(daemon, "Export", "records", version=1) == old
    assert pages(daemon, "Export", "records", pattern="stencil") == old
