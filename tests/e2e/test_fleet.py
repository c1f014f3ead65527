"""Carrying results from one daemon to another."""

import signal

from fakes import refusal
from harness import wait_until
from records import END, HEADER, PICTURE, lines, load, maker, pages


def count(daemon):
    return daemon.call("GetStatus")["results"]


def many(make, number):
    return [make(problem={**PICTURE, "shape": [width, 8]}) for width in range(1, number + 1)]


def test_an_export_gives_another_daemon_the_same_answers(daemon, make_daemon):
    make = maker(daemon)
    load(daemon, make(), *many(make, 200))
    records = pages(daemon, "Export", "records")
    other = make_daemon(name="other")
    assert other.call("Import", records=records, commit=True)["added"] == 201
    assert other.call("Import", records=records, commit=True)["unchanged"] == 201
    assert other.query(PICTURE) == daemon.query(PICTURE)
    assert pages(other, "Export", "records") == records


def test_build_options_and_layout_never_come_from_the_file(daemon):
    load(daemon, maker(daemon)(buildOptions="-DFROM_THE_FILE"))
    reply = daemon.call("GetResult", problem=PICTURE)
    assert "FROM_THE_FILE" not in reply["answer"]["buildOptions"]
    assert reply["result"]["layout"] == reply["answer"]["layout"]
    assert reply["answer"]["layout"]["sizeBytes"] == 256 * 64 * 3


def test_nothing_shows_before_the_commit(daemon):
    make = maker(daemon)
    with daemon.connect() as client:
        client.call("Import", records=[HEADER, make()])
        assert daemon.query(PICTURE)["source"] == "default"
        assert "record 3" in refusal(client.call, "Import", records=[make(model="x")]).message
        refusal(client.call, "Import", records=[END], commit=True)
    with daemon.connect() as client:
        client.call("Import", records=[HEADER, make(), END])
    assert count(daemon) == 0
    with daemon.connect() as client:
        client.call("Import", records=[HEADER, make()])
        client.call("Import", records=[END], commit=True)
    assert daemon.query(PICTURE)["source"] == "measured"


def test_a_kill_during_the_commit_leaves_all_or_nothing(daemon):
    records = [HEADER, *many(maker(daemon), 3000), END]
    log = daemon.database.with_name(daemon.database.name + "-wal")
    with daemon.connect() as client:
        for start in range(0, len(records), 500):
            client.call("Import", records=records[start : start + 500])
        before = log.stat().st_size
        client.send("Import", {"records": [], "commit": True})
        wait_until(lambda: log.stat().st_size > before)
        daemon.kill()
    assert count(daemon.start()) in (0, 3000)
    assert not daemon.call("GetStatus").get("storeError")


def test_drop_ins_load_at_start_and_reload_and_bad_ones_are_named(folder, make_daemon):
    shipped = folder / "results.d"
    daemon = make_daemon(config={"dropInFolder": str(shipped)})
    make = maker(daemon)
    good, unwanted = lines(HEADER, make(), END), lines(HEADER, *many(make, 1))
    shipped.mkdir()
    (shipped / "a-broken.jsonl").write_text(unwanted + "{oops\n")
    (shipped / "b-short.jsonl").write_text(unwanted)
    (shipped / "c-wide.jsonl").write_text(good, encoding="utf-16")
    (shipped / "d-folder.jsonl").mkdir()
    (shipped / "e-ignored.jsonl.old").write_text(unwanted + lines(END))
    (shipped / "f from Windows.JSONL").write_text(good + "\n", encoding="utf-8-sig", newline="\r\n")
    assert daemon.restart().query(PICTURE)["layout"]["order"] == "planar"
    assert count(daemon) == 1
    for words in ("a-broken.jsonl:3: ", "b-short.jsonl: ", "UTF-16", "d-folder.jsonl: "):
        assert words in daemon.log()

    newer = lines(HEADER, make("padded", tunedAtUnixSeconds=200), END)
    (shipped / "joined.jsonl").write_text(newer + good.rstrip())
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.query(PICTURE)["layout"]["order"] == "padded")
