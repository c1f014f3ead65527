import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

REPO = Path(__file__).resolve().parents[2]
READER = Path(os.environ.get("LAYOUTTUNE_BUILD", REPO / "build")) / "tests/schema/read-workload"
SCHEMA = json.loads((REPO / "schema/workload/manifest.schema.json").read_text())
MANIFESTS = [*REPO.glob("kernels/patterns/*.json"), *REPO.glob("client/examples/*.json")]


@pytest.mark.parametrize("path", MANIFESTS, ids=lambda path: path.name)
def test_our_manifests_follow_the_schema(path):
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)


def src(**keys):
    return {"arrays": {"src": keys}}


GOOD = [
    {},
    {"$schema": "x", "version": 1, "description": "y", "ranks": [1, 4]},
    {"scalars": {"gain": 1.5}, "tolerance": {"relative": 0, "absolute": 1}},
    {"kernels": {"k": {"workGroup": [16, 4]}}},
    src(type="f16", channels=32, channelsUsed=2, layoutOf="dst", range=[-1, 1]),
    src(shape=[3, "X * 2 / 3 - 1", "..."], samples=[1]),
]
BAD = [
    [],
    {"array": {}},
    {"version": 2},
    {"description": 1},
    {"ranks": []},
    {"ranks": [5]},
    {"scalars": {"gain": "1"}},
    {"tolerance": {"relative": -1}},
    {"tolerance": {"rel": 1}},
    {"kernels": {"k": {}}},
    {"kernels": {"k": {"workGroup": [0]}}},
    {"kernels": {"k": {"workGroup": [1, 1, 1, 1]}}},
    src(chanels=1),
    src(channels=33),
    src(type="u9"),
    src(shape=[]),
    src(shape=[0]),
    src(shape=["x/0"]),
    src(range=[0]),
    src(samples=[]),
    src(range=[0, 1], samples=[1]),
]


@pytest.mark.parametrize("manifest", GOOD + BAD, ids=json.dumps)
def test_the_schema_and_the_reader_agree(manifest, tmp_path):
    source, path = tmp_path / "k.cl", tmp_path / "k.json"
    source.write_text("LT_KERNEL(k, LT_IN(src), LT_OUT(dst), LT_ARG(float, gain)) {}")
    path.write_text(json.dumps(manifest))
    refusal = subprocess.run(
        [READER, source, path], capture_output=True, text=True, check=True
    ).stdout
    assert refusal.startswith(f"{path}:1: ") if manifest in BAD else not refusal
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(manifest) == (manifest in GOOD)
