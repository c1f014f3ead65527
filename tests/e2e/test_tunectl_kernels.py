"""What tunectl says of ordinary kernels. The results are imported, so every figure is known."""

import json

import pytest
from records import kernel_maker, load, maker
from test_tunectl_results import HOSTILE, Page, as_json, rows

ALONE = {"recipe": None, "options": [], "timing": None, "reason": "`a` escapes at line 41"}
PLANES = {"argument": 0, "kind": "transposed", "unitBytes": 4, "rowUnits": 4}


@pytest.fixture
def kernel(daemon):
    return kernel_maker(daemon)


def test_show_lists_what_changed_and_what_renews_a_stale_result(daemon, kernel):
    old = kernel("old", 4, driver="0" * 16)
    load(daemon, kernel(), kernel("sum", 2, **ALONE), kernel("noisy", 3, noisy=True), old)
    shown = rows(daemon.tunectl("show").stdout)
    assert any(
        row.startswith("blur 1024 group 64x1, restrict 0.00100 ms 4.00x (3.80-4.20)")
        for row in shown
    )
    assert any(row.startswith("sum 1024 left alone: `a` escapes at line 41 - -") for row in shown)
    assert any("4.20) noisy" in row for row in shown)
    assert [row.split()[0] for row in shown if row.endswith(" stale")] == ["old"]
    assert "`tunectl run --tune -- COMMAND`" in shown[-1]
    assert [k["name"] for k in as_json(daemon, "show", "--stale")["kernels"]] == ["old"]

    assert "no kept recording" in daemon.tunectl("retune", "old", status=1).stderr
    (left,) = as_json(daemon, "retune", "--stale")["unrenewed"]
    assert (left["name"], left["outcome"]) == ("old", "unrecorded")


def test_explain_tells_what_changed_and_what_did_not(daemon, kernel):
    winner, lesser = {"block": [1, 4, 1], "layouts": [PLANES]}, {"restricted": True}
    options = [(winner, 1000, 250), (lesser, 3000, 0)]
    details = {
        "recipe": winner,
        "options": [{"recipe": r, "timeNs": ns, "conversionNs": c} for r, ns, c in options],
        "steps": [
            {"step": "planar", "changed": True, "text": "`p` lies in 4 planes"},
            {"step": "storage", "changed": False, "text": "`a` escapes at line 41"},
        ],
        "candidates": [
            {"recipe": {}, "outcome": "timed", "timeNs": 4000},
            {"recipe": winner, "outcome": "timed", "timeNs": 1000},
            {"recipe": {"fixedGrid": True}, "outcome": "rejected", "reason": "byte 7 differs"},
        ],
    }
    load(daemon, kernel(**details))
    told = rows(daemon.tunectl("explain", "blur").stdout)
    expected = [
        "Winner: planar, block 1x4",
        "Time 0.00100 ms",
        "Original 0.00400 ms",
        "Conversion 0.000250 ms a launch, over the recorded run",
        "Results the same bits",
        "Changed",
        "planar `p` lies in 4 planes",
        "Not changed",
        "storage `a` escapes at line 41",
        "0.00300 ms restrict",
        "won 1 0.00100 ms planar, block 1x4",
        "2 0.00400 ms as the program has it",
        "rejected: byte 7 differs",
    ]
    assert [row for row in told if row in expected] == expected
    assert "not in your cache" in daemon.tunectl("emit", "blur", status=1).stderr


def test_any_name_that_show_lists_can_be_typed(daemon, kernel):
    load(daemon, kernel(case=1 << 60), kernel(case=2 << 60), maker(daemon)())
    names = [row.split()[0] for row in rows(daemon.tunectl("show").stdout) if "4.00x" in row]
    assert sorted(names) == ["blur@100000", "blur@200000", "map"]
    for name in names:
        assert daemon.tunectl("explain", name).stdout.startswith(name)
    assert len(as_json(daemon, "explain", "blur")["kernels"]) == 2
    assert "1 problem would be measured" in daemon.tunectl("retune", "map", "--dry-run").stdout
    for verb in ("explain", "emit", "retune"):
        assert '"blurr"' in daemon.tunectl(verb, "blurr", status=1).stderr
    assert daemon.tunectl("forget", "blur").stdout == "Removed 2 results.\n"
    assert as_json(daemon, "show")["kernels"] == []


def test_a_programs_text_stays_text_and_travels_in_an_export(daemon, make_daemon, kernel):
    steps = [{"step": "facts", "changed": False, "text": HOSTILE}]
    load(daemon, kernel(HOSTILE[:30], **{**ALONE, "reason": HOSTILE}, steps=steps, note=HOSTILE))
    for words in (["show"], ["explain", HOSTILE[:30]], ["retune"]):
        printed = daemon.tunectl(*words).stdout.splitlines()
        assert any("\\x1b[31m\\x0a" in line for line in printed), words
        assert all(line.isprintable() and len(line) <= 100 for line in printed), words
    page = Page(daemon.tunectl("report").stdout)
    assert "script" not in page.tags
    assert any(words.startswith("left alone: <script>") for words in page.texts)

    other, exported = make_daemon(name="other"), daemon.tunectl("export").stdout
    assert json.loads(exported.splitlines()[0])["header"]["version"] == 2
    other.tunectl("import", "-", input=exported)
    assert as_json(other, "explain", HOSTILE[:30]) == as_json(daemon, "explain", HOSTILE[:30])
