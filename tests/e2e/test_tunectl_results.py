"""Verbs that show, carry and compare results. These are imported, so every figure is known."""

import contextlib
import json
import os
import pty
import re
import signal
import sqlite3
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from fakes import info
from harness import TUNECTL, wait_until
from records import END, HEADER, lines

HOSTILE = "<script>x</script>'\x1b[31m\n" + "long " * 30
OLD_DRIVER = {"driver": "0" * 16, "driverVersion": "0.9", "tunedAtUnixSeconds": 1000}
PROBLEM = ("--shape", "1000x1000")


def recipe(width=1, **array):
    arrays = [{"storage": "buffer", "order": "interleaved", **array}] * 2
    return {"arrays": arrays, "kernels": [{"vectorWidth": width, "workGroup": [16, 1, 1]}]}


def timed(recipe, ns):
    spread = {"lowNs": ns * 98 // 100, "highNs": ns * 102 // 100, "samplesNs": [ns, ns]}
    return {"recipe": recipe, "outcome": "timed", "timeNs": ns, **spread}


WINNER = recipe(4, alignBytes=128)


@pytest.fixture
def result(daemon):
    """result(pattern, winner, ns, **fields): a record for the daemon's device."""
    (device,) = daemon.call("ListDevices")["devices"]
    hashes = {w["name"]: w["sourceHash"] for w in daemon.call("ListWorkloads")["workloads"]}

    def make(pattern="map", winner=WINNER, ns=100_000, **fields):
        problem = {"pattern": pattern, "elementType": "f32", "channels": 1, "shape": [1000, 1000]}
        gain = 400_000_000 // ns
        body = {
            "model": device["model"],
            "driver": device["driver"],
            "deviceName": device["name"],
            "driverVersion": device["driverVersion"],
            "problem": {**problem, "sourceHash": hashes[pattern]},
            "recipe": winner,
            "plainRecipe": recipe(),
            "layout": daemon.query(problem)["layout"],
            "timing": {
                "timeNs": ns,
                "plainNs": 400_000,
                "ceilingNs": 80_000,
                "conversionNs": 700_000,
                "trafficBytes": 8_000_000,
                "gainLowPermille": gain - 100,
                "gainHighPermille": gain + 100,
                "tie": ns == 400_000,
            },
            "effort": "quick",
            "tuningMs": 1500,
            "tunedAtUnixSeconds": int(time.time()) - 3 * 86400,
            "candidates": [
                timed(recipe(), 400_000),
                timed(winner, ns),
                timed(recipe(4), 150_000),
                {"recipe": recipe(8), "outcome": "rejected", "reason": "pixel 7 differs \x1b[2J"},
                {"recipe": recipe(storage="image"), "outcome": "skipped", "reason": "too wide"},
            ],
        }
        return {"result": {**body, **fields}}

    return make


@pytest.fixture
def export(folder):
    def write(*records, name="export.jsonl"):
        (folder / name).write_text(lines(HEADER, *records, END))
        return folder / name

    return write


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def as_json(daemon, *words, **options):
    return json.loads(daemon.tunectl(*words, "--json", **options).stdout)


def on_terminal(daemon, *words, env):
    ours, theirs = pty.openpty()
    daemon.tunectl(*words, env=env, capture_output=False, stdout=theirs)
    text = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return text


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_show_and_query_state_the_figures(daemon, result, export):
    tie = result("stencil", recipe(), 400_000)
    daemon.tunectl("import", export(result(), tie, result("gather", **OLD_DRIVER)))

    shown = rows(daemon.tunectl("show").stdout)
    assert "map f32x1 1000x1000 buffer - +96B 4 80.0 80% 4.00x (3.90-4.10) 3d" in shown
    assert "stencil f32x1 1000x1000 buffer - tight 1 20.0 20% tie 3d" in shown
    assert [row.split()[0] for row in shown if row.endswith(" stale")] == ["gather"]
    for flags, expected in [(["--stale"], "gather"), (["--pattern", "stencil"], "stencil")]:
        (listed,) = as_json(daemon, "show", *flags)["results"]
        assert listed["problem"]["pattern"] == expected
    assert "nosuch" in daemon.tunectl("show", "--device", "nosuch", status=2).stderr

    answer = rows(daemon.tunectl("query", *PROBLEM).stdout)
    assert {
        "Source: measured",
        "src f32x1 1000x1000 buffer interleaved 4, 4096 4 3.91 MiB",
        "map 4 16x1",
        "Time 100 us, 80.0 GB/s, 80% of the ceiling",
        "Plain 400 us, 20.0 GB/s",
        "Conversion 700 us from and to packed data, repaid after 3 passes",
    } <= set(answer)

    assert "\x1b[" in on_terminal(daemon, "show", env={})
    assert "\x1b[" not in on_terminal(daemon, "show", env={"NO_COLOR": "1"})


def test_a_problem_reaches_the_daemon_however_it_is_typed(daemon):
    problem = {"elementType": "u8", "channels": 3, "shape": [1920, 1080], "orders": ["planar"]}
    problem |= {"vectorWidths": [2, 8], "maxPaddingPercent": 0}
    typed = ["--shape=1920×1080", "--type", "uchar", "--channels", " 3", "--order", "Planar"]
    typed += ["--vector-width", "2, 8", "--max-padding", "0%"]
    assert as_json(daemon, "query", *typed) == daemon.query(problem)

    stages = [{"pattern": "stencil", "weight": 2}, {"pattern": "map"}]
    typed += ["--pattern", "stencil:2, map"]
    assert as_json(daemon, "query", *typed) == daemon.query(problem, pipeline=stages)
    assert "Stage stencil, weight 2" in daemon.tunectl("query", *typed).stdout


def test_explain_and_t4(daemon, result, export):
    assert "tunectl tune" in daemon.tunectl("explain", *PROBLEM, status=1).stderr
    daemon.tunectl("import", export(result()))

    text = daemon.tunectl("explain", *PROBLEM).stdout
    assert {
        "won 1 align 128 4 +0% 0.100 ms ±2% " + "█" * 16,
        "plain 3 tight 1 +0% 0.400 ms ±2% " + "█" * 4,
        "pitch align 128 tight (plain) 0.150 ms 1.50x",
        "width 4 1 (plain) 0.400 ms 4.00x pitch",
        "rejected: pixel 7 differs \\x1b[2J",
        "skipped: too wide",
    } <= set(rows(text))
    assert text.splitlines()[-1] == as_json(daemon, "query", *PROBLEM)["buildOptions"]

    t4 = json.loads(daemon.tunectl("export", "--format", "t4", *PROBLEM).stdout)
    assert t4["schema_version"] == "1.0.0"
    verdicts = [(entry["invalidity"], entry["correctness"]) for entry in t4["results"]]
    assert verdicts == [("correct", 1)] * 3 + [("correctness", 0), ("constraints", 0)]
    assert t4["results"][1]["measurements"] == [{"name": "time", "value": 0.1, "unit": "ms"}]
    assert t4["results"][1]["times"]["runtimes"] == [0.1, 0.1]
    assert len({json.dumps(entry["configuration"]) for entry in t4["results"]}) == 5


def test_a_crowded_table_wraps_between_words(daemon, result, export):
    record = result()
    for width, order in enumerate(["planar", "padded"]):
        crowded = recipe(8 << width, order=order, alignBytes=128, oddPitch=True)
        crowded["arrays"][1] = {"storage": "image_from_buffer", "order": "interleaved"}
        crowded["kernels"][0].update(lanes="loop", workGroup=[1024, 16, 1])
        record["result"]["candidates"].append(timed(crowded, 10**6))
    daemon.tunectl("import", export(record))
    words = daemon.tunectl("explain", *PROBLEM, "--all").stdout.split()
    assert {word for word in words if word.startswith("image_")} == {"image_from_buffer"}


def test_explain_shows_a_slow_kind_among_many_fast_groups(daemon, result, export):
    record = result()
    crowded = record["result"]
    won = next(c for c in crowded["candidates"] if c["recipe"] == crowded["recipe"])
    for size in range(1, 31):
        kernels = [{**won["recipe"]["kernels"][0], "workGroup": [size, 7, 1]}]
        recipe = {**won["recipe"], "kernels": kernels}
        crowded["candidates"].append({**won, "recipe": recipe, "timeNs": won["timeNs"] + size})
    daemon.tunectl("import", export(record))

    assert daemon.tunectl("explain", *PROBLEM).stdout.count("x7 ") <= 3
    assert daemon.tunectl("explain", *PROBLEM, "--all").stdout.count("x7 ") >= 30


@pytest.mark.parametrize("labelled", [True, False])
def test_explain_sets_only_comparable_times_side_by_side(daemon, result, export, labelled):
    drifted = [timed(recipe(2), 8_600), timed(WINNER, 19_500), timed(recipe(), 30_000)]
    record = result(candidates=drifted, noisy=labelled, note="see the \x1b manifest")
    daemon.tunectl("import", export(record))

    told = rows(daemon.tunectl("explain", *PROBLEM).stdout)
    ranked = [row for row in told if "█" in row]
    assert [row.split()[:2] for row in ranked] == [["won", "1"], ["plain", "2"]]
    assert "0.100 ms" in ranked[0] and "0.400 ms" in ranked[1]
    assert as_json(daemon, "explain", *PROBLEM)["axes"] == []
    shown = daemon.tunectl("show").stdout
    assert ("noisy" in shown) == labelled and "see the \\x1b manifest" in shown
    assert ("noisy" in Page(daemon.tunectl("report").stdout).texts) == labelled


def test_new_layouts_are_shown_and_reach_scripts_only_on_request(daemon, result, export):
    winner = recipe(4, tileWidth=8, tileHeight=4)
    winner["kernels"][0]["blockY"] = 2
    daemon.tunectl("import", export(result(winner=winner)))
    assert "buffer tiles 8x4 tight 4x2 80.0" in " ".join(rows(daemon.tunectl("show").stdout))
    told = " ".join(daemon.tunectl("explain", *PROBLEM).stdout.split())
    assert "tiles 8x4, width 4 rows 2" in told and "Blocks of 8 in x lie 128 B apart" in told
    assert "blockSizes" not in as_json(daemon, "query", *PROBLEM)["layout"]
    assert as_json(daemon, "query", *PROBLEM, "--features", "all")["recipe"]["kernels"][0]["blockY"]


@pytest.mark.parametrize(
    ("pattern", "array", "kernel", "words"),
    [
        ("map", {"order": "planar", "channelBlock": 4}, {}, "4 channels lie 16000000 B apart"),
        ("map", {"swapAxes": True}, {}, "interleaved swapped 32000, 32"),
        ("column", {}, {"prefetch": 16}, "width 4 ahead 16"),
    ],
)
def test_explain_gives_no_build_options_for_what_the_header_cannot_run(
    daemon, result, export, pattern, array, kernel, words
):
    record = result(pattern, recipe(4, **array))
    record["result"]["recipe"]["kernels"][0].update(kernel)
    record["result"]["problem"]["channels"] = 8
    daemon.tunectl("import", export(record))
    told = " ".join(daemon.tunectl("explain", pattern).stdout.split())
    assert words in told and "`tunectl emit`" in told and "-DLT_" not in told


def test_a_long_listing_is_whole_and_a_report_says_what_it_leaves_out(daemon, result):
    first, count = result(candidates=None, note="n" * 1000)["result"], 6000
    shapes = [[width, 1000] for width in range(count, 0, -1)]
    with daemon.connect() as client:
        client.call("Import", records=[HEADER])
        for at in range(0, count, 200):
            problems = [{**first["problem"], "shape": shape} for shape in shapes[at : at + 200]]
            client.call("Import", records=[{"result": {**first, "problem": p}} for p in problems])
        client.call("Import", records=[END], commit=True)

    # Their text is more than tunectl keeps in memory.
    assert [r["problem"]["shape"] for r in as_json(daemon, "show")["results"]] == shapes[::-1]
    shown = " ".join(daemon.tunectl("show").stdout[-3000:].split())
    assert shown.count("Note on") == 1 and "3x1000 and 5997 more: n" in shown
    report = daemon.tunectl("report").stdout
    assert "leave out 5800" in report and len(report) < 1 << 20


def test_an_interrupted_merge_says_how_it_ended(daemon, result, export):
    with contextlib.closing(sqlite3.connect(daemon.database)) as other:
        # The merge waits for this lock.
        other.execute("BEGIN IMMEDIATE")
        words = [TUNECTL, "import", export(result())]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(words, env=daemon.env, **streams) as merge:
            status = Path(f"/proc/{merge.pid}/status")
            wait_until(lambda: re.search(r"SigCgt:.*2\n|zombie", status.read_text()))
            merge.send_signal(signal.SIGINT)
            other.rollback()
            said = merge.stdout.read()
    stored = len(as_json(daemon, "show")["results"])
    assert (merge.returncode, "1 added" in said) == ((0, True) if stored else (1, False))


def test_import_names_a_bad_line_and_changes_nothing(daemon, result, export):
    malformed, meaningless = (
        result("row", effort="heroic"),
        result("row", {**WINNER, "arrays": WINNER["arrays"] * 2}),
    )
    for bad in (malformed, meaningless):
        path = export(result(), bad, result("gather"))
        assert f"{path}:3: " in daemon.tunectl("import", path, status=1).stderr
    cut = export(result()).read_text().removesuffix('{"end": {}}\n')
    assert "cut short" in daemon.tunectl("import", "-", input=cut, status=1).stderr
    assert as_json(daemon, "show")["results"] == []


def test_import_and_export_round_trip(daemon, result, export):
    path = export(result(), result("gather", model="1" * 16, deviceName="Elsewhere 9000"))
    daemon.tunectl("import", path, "--device", "nowhere", status=2)
    assert as_json(daemon, "import", path, "--device", "elsewhere")["added"] == 1
    assert daemon.tunectl("import", path).stdout == "1 added, 0 replaced, 1 unchanged.\n"

    exported = daemon.tunectl("export", "--pattern", "map").stdout
    assert [next(iter(json.loads(line))) for line in exported.splitlines()] == [
        "header",
        "result",
        "end",
    ]
    windows = "\ufeff" + exported.replace("\n", "\r\n")
    assert as_json(daemon, "import", "-", input=windows)["unchanged"] == 1


def test_diff(daemon, result, export):
    old = [result(**OLD_DRIVER), result("gather", **OLD_DRIVER)]
    a = export(*old, result("row"), name="a")
    b = export(result(winner=recipe(8), ns=120_000), *old, result("gather", ns=90_000), name="b")

    text = rows(daemon.tunectl("diff", a, b, status=3).stdout)
    assert "map f32x1 1000x1000 100 us 120 us +20.0% pitch align 128 -> tight, width 4 -> 8" in text
    assert f"1 problem only in {a}." in text
    assert as_json(daemon, "diff", a, b, "--threshold", "20")["slower"] == 0
    (change,) = as_json(daemon, "diff", a, b, "--pattern", "gather")["changes"]
    assert (change["winnerChanged"], change["slowdownPercent"]) == (False, -10)
    daemon.tunectl("diff", b, b, "--threshold", "0")
    assert "nothing to compare" in daemon.tunectl("diff", a, export(), status=1).stderr


@pytest.fixture
def hostile_name(faults):
    faults.set(info("name", HOSTILE))


def test_names_stay_text_in_tables_and_in_the_report(hostile_name, daemon, result, export):
    current = result()
    origin = {k: current["result"][k] for k in ("model", "driver", "deviceName", "driverVersion")}
    points = [{"x": 1024 << i, "bytesPerSecond": (8 - i) * 10**9} for i in range(8)]
    curve = {"name": "size", "title": HOSTILE, "xUnit": "bytes", "points": points}
    probe = {"probe": {**origin, "probedAtUnixSeconds": 0, "curves": [curve]}}
    daemon.tunectl("import", export(current, result(ns=80_000, **OLD_DRIVER), probe))

    for call in ("devices", "show", "retune --dry-run", "probe --stored", "doctor"):
        printed = daemon.tunectl(*call.split()).stdout.splitlines()
        assert any("\\x1b[31m\\x0a" in line for line in printed), call
        assert all(line.isprintable() and len(line) <= 100 for line in printed), call
    drawn = rows(daemon.tunectl("probe", "--stored").stdout)
    assert "best 8.00 GB/s at 1024, worst 1.00 GB/s at 128K" in drawn
    assert drawn[-1] == "GB/s 1024 2048 4096 8192 16K 32K 64K 128K"

    text = daemon.tunectl("report").stdout
    page = Page(text)
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert "url(" not in text
    assert any(words.startswith("<script>x</script>'") for words in page.texts)
    assert page.tags.count("svg") == 3
    assert page.tags.count("circle") == len(points)
    assert {"4.00×", "+25.0%", "align 128", "67", "25"} <= set(page.texts)


def test_report_of_nothing(daemon):
    assert "svg" not in Page(daemon.tunectl("report").stdout).tags
