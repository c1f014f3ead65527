"""An original kernel as the reference for a port's results and time."""

import json

import pytest
from fakes import LAUNCH, info, rule
from harness import BUILD

PORT = """LT_KERNEL(slope, LT_IN(src), LT_OUT(dst), LT_ARG(float, gain)) {
    lt_write(dst, 0, gain * (lt_read_near(src, 0, 1, 0) - lt_read(src, 0)));
}"""
ORIGINALS = """#include "edge.h"
kernel void slope(global float *out, global const float *in, int width, float gain) {
    int x = get_global_id(0), row = get_global_id(1) * width;
    out[row + x] = gain * (in[row + NEXT(x, width)] - in[row + x]);
}
kernel void wrapped(global const float *src, global float *dst, int W, float gain) {
    int x = get_global_id(0), row = get_global_id(1) * W;
    dst[row + x] = gain * (src[row + (x + 1) % W] - src[row + x]);
}
kernel void pitched(read_only image2d_t src, sampler_t edge, global float *dst, int step,
                    constant float *taps, local float *spare) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < get_image_width(src))
        dst[y * step + x] = taps[0] * read_imagef(src, edge, (int2)(x, y)).x +
                            taps[1] * read_imagef(src, edge, (int2)(x + 1, y)).x;
}"""
FEW = ("--storage", "buffer", "--vector-width", 1, "--max-padding", 0)
QUICK = ("--effort", "quick")


@pytest.fixture
def tune(faults, daemon, folder):
    (folder / "port.cl").write_text(PORT)
    (folder / "port.json").write_text('{"scalars": {"gain": 2}}')
    (folder / "original.cl").write_text(ORIGINALS)
    (folder / "edge.h").write_text("#define NEXT(x, n) min(x + 1, n - 1)")
    problem = ("--kernel", folder / "port.cl", "--shape", "24x8", *FEW)

    def run(*more, verb="tune", **options):
        return daemon.tunectl(verb, *problem, *(QUICK if verb == "tune" else ()), *more, **options)

    return run


def takes(kernel, ms):
    return rule(kernel, {"call": LAUNCH, "kernel": kernel}, {"ns": int(ms * 1e6)})


def test_the_gain_or_loss_is_over_the_original(tune, faults, daemon, folder):
    faults.set(takes("slope", 3))
    assert (
        "3.00x (3.00-3.00) over the baseline" in tune("--baseline", folder / "original.cl").stdout
    )
    story = tune(verb="explain").stdout
    assert "3.00 ms" in story
    assert "slope over 24x8 in the driver's groups. The results agree" in " ".join(story.split())
    assert json.loads(tune("--json", verb="query").stdout)["timing"]["baselineNs"] == 3_000_000

    faults.set(takes("pitched", 0.5))
    arguments = {
        "dst": {"strideBytes": [4, "4 * (x + 3)", 4]},
        "step": "x + 3",
        "taps": [-2, 2],
        "spare": {"bytes": 8},
    }
    described = {
        "file": "original.cl",
        "kernel": "pitched",
        "arguments": arguments,
        "local": [16, 2],
    }
    (folder / "baseline.json").write_text(json.dumps(described))
    assert "a loss to the baseline" in tune("--baseline", folder / "baseline.json").stdout
    assert "0.50x (0.50-0.50), a loss" in daemon.tunectl("show").stdout
    assert "pitched over 32x8 in groups of 16x2: 0.500 ms" in daemon.tunectl("report").stdout


def test_a_retune_keeps_the_baseline_and_a_plain_tune_drops_it(tune, faults, daemon, folder):
    def baseline_ns():
        return json.loads(tune("--json", verb="query").stdout)["timing"].get("baselineNs")

    tune("--baseline", folder / "original.cl")
    faults.set(info("driver_version", "2.0"), takes("slope", 5))
    daemon.tunectl("retune", "--stale", *QUICK)
    assert baseline_ns() == 5_000_000
    assert "float *out" not in daemon.tunectl("export").stdout
    tune()
    daemon.tunectl("retune", *QUICK)
    assert baseline_ns() is None


def test_a_port_that_differs_is_not_stored_and_mistakes_are_named(tune, folder):
    original = folder / "original.cl"
    for given, status, words in [
        (f"{original}:wrapped", 1, "dst at (23, "),
        (f"{original}:absent", 1, "name one of its kernels"),
        (f"{original}:pitched", 1, '"arguments": {"step": NUMBER}'),
        (json.dumps({"file": str(original), "arguments": {"with": 3}}), 1, 'named "with"'),
        (json.dumps({"file": str(original), "global": ["x +"]}), 1, "not a whole number"),
        (json.dumps({"file": str(original), "grid": [4]}), 2, "grid"),
        (json.dumps({"file": str(original), "options": "-Dwidth=3"}), 1, "original.cl:2:"),
        (folder / "absent.cl", 2, "cannot open"),
    ]:
        assert words in tune("--baseline", given, status=status).stderr
    assert json.loads(tune("--json", verb="query").stdout)["source"] == "default"


def test_a_recording_brings_its_own_launch(faults, daemon, folder):
    (folder / "blur.cl").write_text("""LT_KERNEL(blur, LT_IN(a), LT_OUT(b)) {
        uint sum = 4;
        for (int i = 0; i < 9; i++)
            sum += lt_read_near(a, 0, i % 3 - 1, i / 3 - 1);
        lt_write(b, 0, sum / 9);
    }""")
    program = (BUILD / "tests/programs/blur", 20, 1)
    daemon.tunectl("run", "--record", folder / "saved", "--", *program, env={"OPENCL_LAYERS": None})
    faults.set(takes("blur", 2))
    tune = (
        "tune",
        "--kernel",
        folder / "blur.cl",
        "--type",
        "u8",
        "--baseline",
        folder / "saved",
        *FEW,
        *QUICK,
    )
    assert "2.00x (2.00-2.00) over the baseline" in daemon.tunectl(*tune, "--shape", "20x20").stdout
    assert "recorded type and shape" in daemon.tunectl(*tune, "--shape", "20x21", status=1).stderr


def test_each_kernel_and_stage_has_its_time(faults, daemon, folder):
    faults.set(takes("map_lt*", 3))
    problem = ("--shape", "24x8", *FEW)
    daemon.tunectl("tune", "--pattern", "chain,map:2", *problem, *QUICK)
    names = [
        kernel["name"]
        for kernel in json.loads(
            daemon.tunectl("query", "--pattern", "chain", *problem, "--json").stdout
        )["kernels"]
    ]
    story = " ".join(daemon.tunectl("explain", "chain").stdout.split())
    page = daemon.tunectl("report").stdout
    for name in names:
        assert f"{name} 1.00 ms 1.00 ms 50%" in story
        assert f"{name}: 1.00 ms" in page
    stages = daemon.tunectl("explain", "--pattern", "chain,map:2", *problem).stdout
    assert "map 2 3.00 ms 3.00 ms 75%" in " ".join(stages.split())
