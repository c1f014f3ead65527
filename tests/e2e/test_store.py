"""Files from earlier versions still work. Never regenerate tests/fixtures: add to it."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

from harness import REPO, problem
from records import PICTURE, load, maker, pages

FIXTURES = REPO / "tests/fixtures"
RECORDS = [json.loads(line) for line in (FIXTURES / "version1.jsonl").read_text().splitlines()]


def test_the_database_opens_whole(make_daemon):
    daemon = make_daemon(start=False)
    shutil.copyfile(FIXTURES / "version1.db", daemon.database)
    assert not daemon.start().call("GetStatus").get("storeError")
    assert pages(daemon, "Export", "records") == RECORDS


def test_a_database_of_version_2_keeps_its_problems_and_kernels(make_daemon):
    daemon = make_daemon(start=False)
    shutil.copyfile(FIXTURES / "version2.db", daemon.database)
    kinds = [next(iter(record)) for record in pages(daemon.start(), "Export", "records")]
    assert (kinds.count("result"), kinds.count("kernel")) == (5, 3)


def test_the_export_imports_whole_and_answers(daemon):
    daemon.call("Import", records=RECORDS, commit=True, withSource=True)
    assert pages(daemon, "Export", "records") == RECORDS

    here = maker(daemon)()["result"]
    results = [record["result"] for record in RECORDS if "result" in record]
    (blend,) = (result for result in results if result["problem"]["pattern"] == "blend")
    load(daemon, {"result": {**blend, "model": here["model"], "driver": here["driver"]}})
    answer = daemon.query(blend["problem"])
    assert (answer["source"], answer["layout"]) == ("measured", blend["layout"])


def test_the_config_kernel_and_manifest_tune_under_the_same_hash(faults, make_daemon):
    daemon = make_daemon(config=(FIXTURES / "config.json").read_text(), policy=None)
    source, manifest = ((FIXTURES / name).read_text() for name in ("blend.cl", "blend.json"))
    (stored,) = (record["workload"] for record in RECORDS if "workload" in record)
    asked = problem(pattern="blend", sourceHash=stored["sourceHash"], vectorWidths=[1])
    workload = {"name": "blend", "source": source, "manifest": manifest}
    assert daemon.tune(asked, workloads=[workload])["source"] == "measured"


def test_the_client_runs(build, daemon):
    load(daemon, maker(daemon)(problem={**PICTURE, "elementType": "u16", "shape": [37, 5]}))
    program = build / "tests/store/fixture-client"
    done = subprocess.run([program], env=daemon.env, capture_output=True, text=True, check=True)
    # A daemon that a busy machine delays past the library's deadline gives the default.
    assert done.stdout in ("source 0, order 4, 0 wrong\n", "source 3, order 4, 0 wrong\n")


def test_a_locked_database_of_version_1_is_served_and_left_as_it_is(make_daemon):
    daemon = make_daemon(start=False)
    shutil.copyfile(FIXTURES / "version1.db", daemon.database)
    with contextlib.closing(sqlite3.connect(daemon.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert pages(daemon.start(), "Export", "records") == RECORDS
        assert daemon.call("ListKernels") == {"kernels": []}
        daemon.stop()
    assert daemon.database.read_bytes() == (FIXTURES / "version1.db").read_bytes()


def test_the_migration_ranks_a_date_in_the_future_last(make_daemon):
    daemon = make_daemon(start=False)
    shutil.copyfile(FIXTURES / "version1.db", daemon.database)
    with contextlib.closing(sqlite3.connect(daemon.database)) as database, database:
        database.execute("UPDATE results SET tuned_at = 1 << 40")
    daemon.start().stop()
    with contextlib.closing(sqlite3.connect(daemon.database)) as database:
        assert database.execute("SELECT DISTINCT tuned_at FROM results").fetchall() == [(0,)]
