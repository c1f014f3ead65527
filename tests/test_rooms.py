"""Includes point down the table in docs/architecture.md."""

import re
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[1]

# Top first. A file belongs to the longest entry that its path starts with.
ROOMS = [
    *("tuner/", "tuner/rewrite/", "tuner/baseline/", "tuner/replay/", "tuner/measure/"),
    *("tuner/compile/", "tuner/search/", "tuner/worker/"),
    "daemon/",
    *("client/tunectl/", "client/examples/", "client/layer/", "client/variant/"),
    *("client/library/", "client/generate/", "client/layouttune.h"),
    *("schema/protocol/", "schema/recording/", "schema/ordinary/", "schema/plan/"),
    *("schema/workload/", "schema/model/", "schema/base/"),
    "kernels/",
]

# These may not use everything below them.
ONLY = {
    "daemon/": ("schema/",),
    "tuner/search/": ("schema/",),
    "tuner/rewrite/": ("schema/",),
    "client/generate/": ("schema/", "kernels/"),
}


def room_of(path):
    return max((room for room in ROOMS if path.startswith(room)), key=len)


def may_include(path, included):
    room, used = room_of(path), room_of(included)
    if room == used:
        return True
    if used == "daemon/":
        return False
    return ROOMS.index(room) < ROOMS.index(used) and included.startswith(ONLY.get(room, ""))


def includes():
    for top in "tuner", "daemon", "client", "schema", "kernels":
        for file in sorted((REPO / top).rglob("*.[ch]")):
            for included in re.findall(r'^#include "(\w+/.+)"', file.read_text(), re.MULTILINE):
                yield str(file.relative_to(REPO)), included


def test_no_include_points_up():
    found = list(includes())
    assert found and [pair for pair in found if not may_include(*pair)] == []


@pytest.mark.parametrize(
    "pair",
    [
        ("schema/model/layout.c", "schema/plan/plan.h"),
        ("daemon/main.c", "client/layouttune.h"),
        ("tuner/search/search.c", "client/library/opencl/opencl.h"),
    ],
)
def test_an_include_that_points_up_is_noticed(pair):
    assert not may_include(*pair)
