"""What the daemon keeps of ordinary kernels, and what it gives to whom."""

import pytest
from fakes import info, refusal, rule
from harness import wait_until
from records import END, HEADER, REWRITER, kernel_maker, load, maker, pages

PROGRAM = f"{1:016x}"


def keys(daemon):
    device = daemon.call("ListDevices")["devices"][0]
    return {"model": device["model"], "driver": device["driver"]}


def query(daemon, program=PROGRAM, **others):
    return daemon.call("QueryKernels", **{**keys(daemon), "program": program, **others})


def names(kernels):
    return [kernel["name"] for kernel in kernels]


def listed(daemon, **parameters):
    return pages(daemon, "ListKernels", "kernels", **parameters)


def test_a_program_gets_its_own_current_recipes_without_details(daemon):
    make = kernel_maker(daemon)
    load(daemon, make(), make("sum", case=2), make("theirs", program=2), make(model="f" * 16))

    reply = query(daemon)
    assert (names(reply["kernels"]), reply["stale"]) == (["blur", "sum"], 0)
    expected = {k: v for k, v in make()["kernel"].items() if k not in ("steps", "candidates")}
    assert reply["kernels"][0] == {**expected, "stale": False}
    assert query(daemon, program="0" * 16) == {"kernels": [], "stale": 0}
    assert listed(daemon, name="blur", full=True) == [{**make()["kernel"], "stale": False}]


def test_a_stale_result_is_listed_and_never_given_to_a_program(faults, daemon):
    make = kernel_maker(daemon)
    load(daemon, make(), make("older", case=2, rewriter=REWRITER - 1))
    assert (names(query(daemon)["kernels"]), query(daemon)["stale"]) == (["blur"], 1)
    assert names(listed(daemon, stale=True)) == ["older"]

    faults.set(info("driver_version", "next"))
    daemon.call("Rescan")
    assert query(daemon) == {"kernels": [], "stale": 2}
    assert names(listed(daemon, stale=True)) == ["blur", "older"]

    load(daemon, make(**keys(daemon)))
    assert (names(query(daemon)["kernels"]), query(daemon)["stale"]) == (["blur"], 1)
    assert [(k["name"], k["stale"]) for k in listed(daemon)] == [("older", True), ("blur", False)]
    assert len(listed(daemon, history=True)) == 3

    faults.set()
    daemon.call("Rescan")
    assert [kernel["driver"] for kernel in query(daemon)["kernels"]] == [make()["kernel"]["driver"]]


def test_pages_hold_each_case_once(daemon):
    make = kernel_maker(daemon)
    load(daemon, *(make(f"k{n}", case=n) for n in range(300)))
    expected = [f"k{n}" for n in range(300)]

    assert "next" in query(daemon)
    assert (
        names(pages(daemon, "QueryKernels", "kernels", program=PROGRAM, **keys(daemon))) == expected
    )
    assert names(listed(daemon)) == expected


def test_a_program_is_answered_without_any_driver(faults, make_daemon):
    daemon = make_daemon()
    load(daemon, kernel_maker(daemon)())
    asked = {**keys(daemon), "program": PROGRAM}
    daemon.stop()

    faults.set(rule("scan", {"call": "clGetDeviceInfo"}, {"hang": True}))
    for flags in (["--lazy-scan"], []):
        daemon = make_daemon(*flags, start=False).spawn()
        wait_until(lambda: daemon.log().count("listening") == 3 - len(flags))  # noqa: B023
        if not flags:
            wait_until(lambda: faults.fired("scan"))
        assert names(daemon.call("QueryKernels", **asked)["kernels"]) == ["blur"]
        assert bool(daemon.workers()) == (not flags)
        daemon.stop()


def test_an_export_takes_version_2_only_for_kernels_and_round_trips(make_daemon):
    daemon, other = make_daemon(), make_daemon(name="other")
    load(daemon, maker(daemon)())
    without = pages(daemon, "Export", "records")
    assert without[0] == HEADER

    kernel = kernel_maker(daemon)("näme'; --", reason="a\x1b[2J")
    load(daemon, kernel)
    records = pages(daemon, "Export", "records")
    assert records == [{"header": {**HEADER["header"], "version": 2}}, without[1], kernel, END]
    assert pages(daemon, "Export", "records", version=1) == without
    assert pages(daemon, "Export", "records", pattern="map") == without
    assert pages(daemon, "Export", "records", pattern="näme'; --")[1:] == [kernel, END]

    assert other.call("Import", records=records, commit=True)["added"] == 2
    assert other.call("Import", records=records, commit=True)["unchanged"] == 2
    assert pages(other.restart(), "Export", "records") == records


def test_only_what_a_result_is_made_of_can_be_imported(daemon):
    make = kernel_maker(daemon)
    planted = {"recording": "/etc", "source": "kernel void planted() {}"}
    recipe = {"local": [64, 1, 1], "options": "-Dplanted"}
    option = {"recipe": recipe, "timeNs": 1, "conversionNs": 0}
    load(daemon, make(**planted, recipe=recipe, options=[option]))
    assert "recording" not in listed(daemon, full=True)[0]

    for wrong in ({"local": ["64; planted()"]}, {"manner": "planted"}, {"constants": [64]}):
        record = make(case=2, recipe=wrong, options=[{**option, "recipe": wrong}])
        assert refusal(load, daemon, record).name == "InvalidProblem"
    assert daemon.call("GetStatus")["results"] == 1


@pytest.mark.parametrize(("only", "left"), [({}, ["sum"]), ({"program": PROGRAM}, ["blur", "sum"])])
def test_kernels_are_removed_by_name(daemon, only, left):
    make = kernel_maker(daemon)
    load(daemon, make(), make(program=2), make("sum", case=2))
    assert names(query(daemon)["kernels"]) == ["blur", "sum"]

    assert daemon.call("RemoveKernels", name="blur", **only) == {"results": 3 - len(left)}
    assert names(listed(daemon)) == left
    assert names(query(daemon)["kernels"]) == ["sum"]
    assert refusal(daemon.call, "RemoveKernels", name="blur", **only).name == "NotFound"
