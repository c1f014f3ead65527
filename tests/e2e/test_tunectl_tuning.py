"""Verbs that measure, on the fault layer's scripted clock."""

import json
import os
import pty
import re
import subprocess

import pytest
from fakes import info, launches, rule
from harness import TUNECTL, wait_until

PROBLEM = ("--shape", "64x16", "--storage", "buffer", "--vector-width", "1,4", "--max-padding", "0")
QUICK = ("--effort", "quick")
KERNEL = """LT_KERNEL(scale, LT_IN(src), LT_OUT(dst), LT_ARG(float, factor)) {
    lt_write(dst, 0, lt_read(src, 0) * factor);
}
"""


def test_tune_then_retune_after_a_driver_change(faults, daemon):
    faults.set(rule("fast", launches(width=4), {"ns": 500_000}))
    done = daemon.tunectl("tune", *PROBLEM, *QUICK, "--json")
    assert json.loads(done.stdout)["layout"]["vectorWidth"] == 4
    assert done.stdout == daemon.tunectl("query", *PROBLEM, "--json").stdout
    assert " 0%" not in done.stderr
    assert "\r" not in done.stderr and len(done.stderr.splitlines()) < 5
    assert daemon.tunectl("retune", "--stale").stdout == "Nothing to measure.\n"

    faults.set(info("driver_version", "2.0"), rule("slow", launches(width=4), {"ns": 2_000_000}))
    assert " 2.0 " in daemon.tunectl("rescan").stdout
    assert "1 problem would be measured" in daemon.tunectl("retune", "--stale", "--dry-run").stdout
    assert not faults.fired("slow")

    ours, theirs = pty.openpty()
    streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": theirs}
    text = daemon.tunectl("retune", "--stale", *QUICK, **streams).stdout
    bar = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert bar.startswith(b"\r\x1b[K[") and b"\n" not in bar
    assert "-> 2.0" in text and "+100.0%" in text and "width 4" in text
    assert "1 winner changed; 1 problem slower" in text

    faults.set(
        info("driver_version", "2.0"), rule("taken", {"call": "clCreateContext"}, {"error": -2})
    )
    assert "busy" in daemon.tunectl("retune", *QUICK, status=75).stdout
    daemon.tunectl("tune", *PROBLEM, *QUICK, status=75)


def test_a_users_kernel_with_the_manifest_beside_it(faults, daemon, folder):
    kernel, manifest = folder / "scale.cl", folder / "scale.json"
    kernel.write_text(KERNEL)
    own = ("--kernel", kernel, *PROBLEM)

    manifest.write_text('{\n"scalars": nonsense}')
    assert f"{manifest}:2" in daemon.tunectl("tune", *own, status=1).stderr
    manifest.write_text('{"scalars": {"factor": 2}}')
    assert "Source: measured" in daemon.tunectl("tune", *own, *QUICK).stdout
    assert "Build options for scale" in daemon.tunectl("explain", *own).stdout

    kernel.write_bytes(b"\xef\xbb\xbf" + KERNEL.replace("\n", "\r\n").encode())
    assert "Source: measured" in daemon.tunectl("query", *own).stdout
    for ending in ("", " \n\n"):
        kernel.write_text(KERNEL.rstrip() + ending)
        assert "Source: measured" in daemon.tunectl("query", *own).stdout
    kernel.write_text(KERNEL.replace("* factor", "* facter"))
    guess = json.loads(daemon.tunectl("query", *own, "--json").stdout)
    assert (guess["source"], guess["kernels"][0]["name"]) == ("stale", "scale")
    log = daemon.tunectl("tune", *own, *QUICK, status=1).stderr
    assert log.splitlines()[-1].startswith(f"{kernel}:2:40: error: ") and "'facter'" in log

    (listed,) = json.loads(daemon.tunectl("workloads", "--pattern", "scale", "--json").stdout)[
        "workloads"
    ]
    removed = daemon.tunectl("workloads", "--remove", f"scale@{listed['sourceHash']}").stdout
    assert removed == "Removed 1 workload and 1 result.\n"
    assert "scale" not in daemon.tunectl("workloads").stdout


def test_a_kernel_that_depends_on_the_layout_is_refused_with_no_daemon(tunectl, folder):
    kernel = folder / "ids.cl"
    kernel.write_text("LT_KERNEL(ids, LT_OUT(dst)) {\nlt_write(dst, 0, get_global_id(0)); }")
    for verb in ("tune", "query"):
        missing = {"LAYOUTTUNE_SOCKET": folder / "nothing"}
        said = tunectl(verb, "--kernel", kernel, *PROBLEM, env=missing, status=1).stderr
        assert f"{kernel}:2: get_global_id" in said and "lt_x" in said


def test_tune_warns_of_rejected_candidates(faults, daemon):
    faults.set(rule("lazy", launches("gather", width=4), {"skip": True}))
    for pattern in ("gather", "map,gather"):
        done = daemon.tunectl("tune", "--pattern", pattern, *PROBLEM, *QUICK)
        assert done.stderr.count("warning: ") == 1
        assert "gather depends on the layout" in done.stderr and "dst at (" in done.stderr
    assert "stencl" in daemon.tunectl("tune", "--pattern", "stencl", *PROBLEM, status=2).stderr


def test_includes_and_macros_count_as_the_source(faults, daemon, folder):
    (folder / "far away").mkdir()
    (folder / "far away/bias.h").write_text("#define BIAS 1\n")
    (folder / "taps.h").write_bytes(b"#include <bias.h>\n#define TAP 2 /* \xb5m */\n")
    kernel = folder / "my blur.cl"
    body = "lt_write(dst, 0, lt_read(src, 0) * TAP * GAIN + BIAS);"
    kernel.write_text(f'#include "taps.h"\nLT_KERNEL(k, LT_IN(src), LT_OUT(dst)) {{ {body} }}')
    own = ("--kernel", kernel, *PROBLEM)

    def source(*flags):
        return json.loads(daemon.tunectl("query", *own, *flags, "--json").stdout)["source"]

    assert "taps.h:1" in daemon.tunectl("tune", *own, status=1).stderr
    flags = ("-I", folder / "far away", "-D", "GAIN=2")
    assert daemon.tunectl("tune", *own, *flags, *QUICK).stdout.startswith("my_blur f32x1")
    assert source(f"-I{folder}/far away", "-DGAIN=2") == "measured"
    assert source(*flags[:3], "GAIN=3") == "stale"
    (folder / "far away/bias.h").write_text("#define BIAS 2\n")
    assert source(*flags) == "stale"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("blur (copy 2).cl", "blur_copy_2"),
        ("a,b:2.cl", "a_b_2"),
        ("map.cl", "my_map"),
        ("ぼかし.cl", "kernel_[0-9a-f]{8}"),
        ("x" * 80 + ".cl", "x+_[0-9a-f]{8}"),
    ],
)
def test_any_file_gives_a_usable_name(daemon, folder, file, name):
    (folder / file).write_text(KERNEL)
    assert re.match(f"{name} ", daemon.tunectl("query", "--kernel", folder / file, *PROBLEM).stdout)


def test_a_warning_is_shown_with_the_answer(daemon):
    said = daemon.tunectl("query", "--pattern", "reduce", "--type", "u16", "--shape", "300x300")
    assert re.search(r"Note: .*wrap", " ".join(said.stdout.split()))


def test_what_tables_print_can_be_typed(daemon):
    (device,) = daemon.call("ListDevices")["devices"]
    assert device["id"] in daemon.tunectl("devices", "--device", device["id"].upper()).stdout
    assert device["name"] in daemon.tunectl("query", "--shape", 4, "--device", "CPU").stdout
    assert "no device" in daemon.tunectl("show", "--device", "gpu", status=2).stderr
    assert daemon.tunectl("query", "row", "--shape", "4x4").stdout.startswith("row f32x1 4x4")
    assert daemon.tunectl("query", "--type", "u8x3", *PROBLEM).stdout.startswith("map u8x3 64x16")


def test_status_shows_a_job_and_cancel_ends_it(faults, daemon):
    faults.set(rule("stuck", {"call": "clCreateContext"}, {"hang": True}))
    (device,) = daemon.call("ListDevices")["devices"]
    for by_number in (True, False):
        with subprocess.Popen(
            [TUNECTL, "tune", *PROBLEM], env=daemon.env, stderr=subprocess.PIPE
        ) as tune:
            (job,) = wait_until(lambda: daemon.call("GetStatus")["jobs"])
            assert "map f32x1 64x16" in daemon.tunectl("status").stdout
            which = [job["id"]] if by_number else ["--device", device["id"]]
            assert daemon.tunectl("cancel", *which).stdout == "Cancelled 1 job.\n"
            assert b"cancel" in tune.stderr.read()
        assert tune.returncode == 1
    assert "The queue is empty" in daemon.tunectl("status").stdout
