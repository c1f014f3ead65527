import json
from pathlib import Path

import jsonschema
import pytest

REPO = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((REPO / "schema/workload/manifest.schema.json").read_text())
MANIFESTS = [*REPO.glob("kernels/patterns/*.json"), *REPO.glob("client/examples/*.json")]


@pytest.mark.parametrize("path", MANIFESTS, ids=lambda path: path.name)
def test_our_manifests_follow_the_schema(path):
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)


@pytest.mark.parametrize(
    "array", [{"chanels": 1}, {"shape": ["x/0"]}, {"range": [0, 1], "samples": [1]}]
)
def test_the_schema_refuses_what_the_reader_does(array):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"arrays": {"src": array}}, SCHEMA)
