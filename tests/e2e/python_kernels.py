"""What only generated kernels have, against NumPy and SciPy. test_python.py runs these.

Each test takes a few of LAYOUTS, and with LAYOUTTUNE_TEST_ROUNDS=12 all of them."""

import os
import zlib

import layouttune as lt
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from kernel_rig import LAYOUTS, answer_in, problem_of, random, run
from scipy import ndimage

ROUNDS = int(os.environ.get("LAYOUTTUNE_TEST_ROUNDS", "1"))


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture(params=range(ROUNDS))
def layout(request):
    name = request.node.name.replace(f"{request.param}-", "", 1).replace(f"[{request.param}]", "")
    return LAYOUTS[(zlib.crc32(name.encode()) + request.param) % len(LAYOUTS)]


FILTER = """LT_KERNEL(k, LT_IN_TILED(src, 2, 1), LT_OUT(dst), LT_OUT(far), LT_ARG(int, w[3][5])) {
    LT_EACH_CHANNEL (src, c) {
        float sum = 0;
        LT_UNROLL for (int i = 0; i < 15; i += 2)
            sum += w[i / 5][i % 5] * lt_read_near(src, c, i % 5 - 2, i / 5 - 1);
        lt_write(dst, c, sum);
    }
    int by = (int)lt_read(src, 0) - 50;
    lt_write(far, 0, lt_read_near(src, 1, by, -by / 8));
    lt_write(far, 1, lt_read_at(src, 2, by, by / 8));
    lt_write(far, 2, lt_read_near(src, 0, 70, -3));
}"""
PADDINGS = {"clamp": "edge", "wrap": "wrap", "mirror": "reflect", "reflect": "symmetric"}


@pytest.mark.parametrize("border", [*PADDINGS, "constant"])
def test_borders_are_scipys(queue, layout, border):
    weights = np.arange(1, 16).reshape(3, 5) * (np.arange(15).reshape(3, 5) % 2 == 0)
    value = {"borderValue": 7.5} if border == "constant" else {}
    manifest = {"arrays": {"src": {"border": border, **value}}, "scalars": {"w": weights.tolist()}}
    for shape in [(7, 37, 3), (1, 2, 3), *[(2, 1, 3), (70, 131, 3)][: ROUNDS - 1]]:
        host = random(shape)
        got = run(answer_in(queue, layout, FILTER, host, manifest), {"src": host})
        mode = "nearest" if border == "clamp" else border
        wanted = ndimage.correlate(host, weights[..., None], mode=mode, cval=7.5)
        np.testing.assert_array_equal(got["dst"], wanted)

        how = {"mode": PADDINGS[border]} if border in PADDINGS else {"constant_values": 7.5}
        wide = np.pad(host, [(80, 80), (80, 80), (0, 0)], **how)
        (y, x), by = np.indices(shape[:2]) + 80, host[..., 0].astype(int) - 50
        eighth = np.trunc(by / 8).astype(int)
        far = [wide[y - eighth, x + by, 1], wide[80 + eighth, 80 + by, 2], wide[y - 3, x + 70, 0]]
        np.testing.assert_array_equal(got["far"], np.stack(far, -1))


def test_a_border_holds_in_depth_and_for_the_largest_offsets(queue, layout):
    source = """LT_KERNEL(k, LT_IN(src), LT_OUT(dst), LT_ARG(int, by)) {
        lt_write(dst, 0, lt_read_near(src, 0, 0, 1, -1) - lt_read_near(src, 0, by, -1 - by, by));
    }"""
    host, most = random((3, 5, 9, 1), "i2"), 2**31 - 1
    answer = answer_in(queue, layout, source, host, {"arrays": {"src": {"border": "wrap"}}})
    wanted = np.roll(host, (1, -1), (0, 1)) - np.roll(host, (-most, most + 1, -most), (0, 1, 2))
    np.testing.assert_array_equal(run(answer, {"src": host}, by=most)["dst"], wanted)


def test_long_indexes(queue, layout):
    """One long array in a workload makes all its kernels count in 64 bits."""
    source = """LT_SUM_KERNEL(k, LT_IN(src), LT_OUT(dst), LT_ACCUMULATOR(bins)) {
        lt_write(dst, 0, lt_read_near(src, 0, 1, -(1L << 40)) + sizeof lt_x);
        lt_add_at(bins, 0, 1, lt_x + ((long)lt_y << 32));
    }
    LT_KERNEL(unused, LT_OUT(line)) {}"""
    line = {"shape": [2**29 + 1], "type": "u8"}
    manifest = {"arrays": {"src": {"border": "wrap"}, "bins": {"shape": [9]}, "line": line}}
    host = random((7, 21, 1), "u2")
    answer = answer_in(queue, layout, source, host, manifest)
    src, dst, bins = answer.array("src").upload(host), answer.array("dst"), answer.array("bins")
    answer.build().launch_one("k", src, dst, bins)
    np.testing.assert_array_equal(dst.download(), np.roll(host, (2**40 % 7, -1), (0, 1)) + 8)
    assert (bins.download() == 1).all()


TOTALS = """LT_SUM_KERNEL(k, LT_IN(src), LT_MINIMUM(low), LT_MAXIMUM(high), LT_SUM(sum)) {
    LT_EACH_CHANNEL (src, c) {
        lt_minimum(low, c, lt_read(src, c));
        lt_maximum(high, c, lt_read(src, c));
        lt_add(sum, c, lt_read(src, c));
    }
}"""


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("i1", -128, -3),
        ("u4", 2**31, 2**32),
        ("i8", -(2**50), 2**50),
        ("f4", -99, -1),
        *[("u1", 5, 256), ("i4", -(2**31), 2**31), ("u8", 1, 2**50), ("f8", 1, 9)][: ROUNDS - 1],
    ],
)
def test_totals(queue, layout, dtype, low, high):
    host = random((9, 53, 3), dtype, low, high)
    manifest = {"arrays": {"sum": {"type": "u64"}}} if dtype == "u4" else {}
    got = run(answer_in(queue, layout, TOTALS, host, manifest), {"src": host})
    assert got["low"][0].tolist() == host.min((0, 1)).tolist()
    assert got["high"][0].tolist() == host.max((0, 1)).tolist()
    assert got["sum"][0].tolist() == host.sum((0, 1)).tolist()


def test_no_extreme_is_nan(queue, layout):
    host = random((5, 20, 2), low=-50)
    host[::2, ::3, 0] = host[..., 1] = np.nan
    got = run(answer_in(queue, layout, TOTALS, host), {"src": host})
    assert got["low"][0].tolist() == [np.nanmin(host), np.inf]
    assert got["high"][0].tolist() == [np.nanmax(host), -np.inf]


@pytest.mark.parametrize("dtype", ["u32", "i64", "f32"])
def test_accumulators_drop_what_falls_outside_and_start_from_zero(queue, layout, dtype):
    source = """LT_KERNEL(k, LT_IN(src), LT_ACCUMULATOR(counts), LT_ACCUMULATOR(joint)) {
        LT_EACH_CHANNEL (src, c)
            lt_add_at(counts, c, 1, lt_read(src, c) - 10);
        lt_add_at(joint, 0, lt_read(src, 2) - 20, lt_read(src, 0) / 8, lt_read(src, 1) / 8);
    }"""
    joint = {"shape": [9, 20], "channels": 1, "type": dtype}
    host = random((9, 53, 3), "u1")
    answer = answer_in(
        queue, layout, source, host, {"arrays": {"counts": {"shape": [64]}, "joint": joint}}
    )
    got = run(answer, {"src": host, "counts": np.ones((64, 3), "u4")})
    counts = [np.bincount(host[..., c].ravel(), minlength=100)[10:74] for c in range(3)]
    np.testing.assert_array_equal(got["counts"], np.stack(counts, -1))
    wanted = np.zeros((20, 13), int)
    np.add.at(wanted, (host[..., 1] // 8, host[..., 0] // 8), host[..., 2].astype(int) - 20)
    got = got["joint"].reshape(20, 9)
    np.testing.assert_array_equal(got, wanted[:, :9].astype(got.dtype))


def test_vectors_matrices_and_helpers_that_take_arrays(queue, layout):
    source = """
    #define AT(a, dx) pick(a, 1, dx)
    #define LEFT -1, 0
    float pick(LT_IN(a), int c, int dx);
    static inline float slope(LT_IN(other), LT_IN(src)) { return AT(other, 1) - 2 * AT(src, -1); }
    float pick(LT_IN(a), int c, int dx) { return lt_read_near(a, c, dx) + lt_y; }
    void put(int c, LT_OUT(to), lt_value(to) value) { lt_write(to, c, value); }

    LT_KERNEL(k, LT_IN(src), LT_IN(other), LT_OUT(dst), LT_ARG(float3, rows[3]),
              LT_ARG(char4, add)) {
        float3 v = (float3)(slope(src, other), slope(other, src), lt_read_near(src, 2, LEFT));
        LT_EACH_CHANNEL (dst, c)
            put(c, dst, dot(rows[c], v) + add.w);
    }"""
    src, other, rows = random((6, 21, 3)), random((6, 21, 3), low=9), random((3, 3), low=-9, high=9)
    answer = answer_in(queue, layout, source, src, {"scalars": {"add": [1, 2, 3, -4]}})
    got = run(answer, {"src": src, "other": other}, rows=rows)["dst"]

    a, b = (np.pad(host, [(0, 0), (1, 1), (0, 0)], "edge") for host in (src, other))
    y = np.arange(6)[:, None]
    v = [a[:, 2:, 1] - 2 * b[:, :-2, 1] - y, b[:, 2:, 1] - 2 * a[:, :-2, 1] - y, a[:, :-2, 2]]
    np.testing.assert_array_equal(got, np.stack(v, -1) @ rows.T - 4)


def test_a_partial_output_keeps_what_is_not_written(queue, layout):
    source = """LT_KERNEL(k, LT_IN(src), LT_OUT_PARTIAL(dst)) {
        LT_EACH_CHANNEL (src, c)
            if (lt_y == 2 || (lt_y != 3 && lt_read(src, c) > 50))
                lt_write(dst, c, lt_read(src, c));
    }"""
    src, old = random((6, 37, 3), "u1"), random((6, 37, 3), "u1", 100, 200)
    got = run(answer_in(queue, layout, source, src), {"src": src, "dst": old})["dst"]
    written = src > 50
    written[2], written[3] = True, False
    np.testing.assert_array_equal(got, np.where(written, src, old))


def test_every_half_survives_and_floats_round_to_even(queue):
    source = """LT_KERNEL(k, LT_IN(src), LT_IN(halves), LT_OUT(dst), LT_OUT(back)) {
        lt_write(dst, 0, lt_read(src, 0));
        lt_write(back, 0, lt_read(halves, 0));
    }"""
    halves = np.arange(3 << 16).astype("u2").view("f2").reshape(3, -1, 1)
    ties = halves.astype("f4").view("u4") + np.array([0xFFF, 0x1000, 0x1001], "u4")[:, None, None]
    host = ties.view("f4")
    host[0, :2048, 0] = np.arange(2048) * 2.0**-25
    halves = halves[..., 0]
    manifest = {"arrays": {"halves": {"type": "f16"}, "dst": {"type": "f16"}}}
    got = run(answer_in(queue, LAYOUTS[2], source, host, manifest), {"src": host, "halves": halves})
    with np.errstate(over="ignore", invalid="ignore"):
        np.testing.assert_array_equal(got["dst"], host[..., 0].astype("f2"))
        np.testing.assert_array_equal(got["back"][..., 0], halves.astype("f4"))


def test_an_error_after_an_include_and_a_skipped_helper_has_its_line(queue, tmp_path):
    (tmp_path / "taps.h").write_text("#define TAPS 3\n")
    (tmp_path / "mine.cl").write_text(
        '#include "taps.h"\n#if TAPS > 5\nint get(LT_IN(a)) {\n return 1;\n}\n#endif\n'
        "constant int gain = typo;\nLT_KERNEL(k, LT_OUT(b)) {}"
    )
    with pytest.raises(lt.Error, match="mine.cl:7:"):
        lt.from_recipe(queue, lt.Problem("k", (4,), "u1", source=tmp_path / "mine.cl")).build()


def test_names_of_built_ins_and_macros_of_any_name(queue):
    source = """#define x0 2
    #define here 3
    #define launch step(0.0f, 1.0f)
    float length(LT_IN(min)) { return lt_read(min, 0); }
    LT_KERNEL(rotate, LT_IN(distance), LT_IN(max), LT_OUT(step), LT_ARG(float, mix)) {
        lt_write(step, 0, max(length(distance), lt_read(max, 0) + x0 * here) * launch + mix);
    }"""
    a, b = random((3, 9, 1)), random((3, 9, 1), high=50)
    got = run(answer_in(queue, LAYOUTS[0], source, a), {"distance": a, "max": b}, mix=1)
    np.testing.assert_array_equal(got["step"], np.maximum(a, b + 6) + 1)


@pytest.mark.parametrize(
    ("source", "manifest", "words"),
    [
        ("", {"arrays": {"a": {"border": "torus"}}}, 'unknown border "torus".*wrap'),
        ("", {"arrays": {"a": {"borderValue": 1}}}, "constant"),
        ("", {"arrays": {"a": {"border": "constant", "borderValue": 256}}}, "u8 cannot hold"),
        ("", {"scalars": {"v": [1, 2, 3]}}, "list of 2 numbers, not 3"),
        ("get(v);", {}, ":3: argument 1 of get must be the name of an array"),
        ("get(b);", {}, ":1: kernel k reads a neighbour of the LT_INOUT array b"),
        ("lt_read(some, 0);", {}, r":3:\d+: error: some cannot be read"),
        ("lt_read(c, 0);", {}, r":3:\d+: error: c is not one of the kernel's arrays"),
        ("lt_add_at(b, 0, 1, 0);", {}, "b is not LT_ACCUMULATOR"),
    ],
)
def test_a_slip_is_named(queue, source, manifest, words):
    text = (
        "int get(LT_IN(p)) { return lt_read_near(p, 0, 1); }\n"
        "LT_KERNEL(k, LT_IN(a), LT_INOUT(b), LT_OUT_PARTIAL(some), LT_ARG(int2, v)) {\n"
        f"{source} }}"
    )
    with pytest.raises(lt.Error, match=words):
        lt.from_recipe(queue, lt.Problem("k", (4, 4), "u1", source=text, manifest=manifest)).build()


def test_the_header_gets_no_options_for_what_it_would_get_wrong(queue):
    host = random((2, 2, 1))
    source = "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, lt_read_near(a, 0, 1)); }"
    wrapped = answer_in(queue, LAYOUTS[0], source, host, {"arrays": {"a": {"border": "wrap"}}})
    assert answer_in(queue, LAYOUTS[0], source, host).build_options and not wrapped.build_options


@pytest.mark.parametrize(
    "source",
    [
        "int zero(void) { int d = 0; return d; } int get(LT_IN(a), int d) { return READ; } HEAD "
        "{ lt_write(a, 0, get(a, 1)); }",
        "constant int d = 0; int get(LT_IN(a), int d) { return READ; } HEAD "
        "{ lt_write(a, 0, get(a, 1)); }",
        "HEAD { { const int d = 0; } LT_EACH_CHANNEL (a, d) lt_write(a, d, READ); }",
    ],
)
def test_a_variable_is_not_taken_for_another_of_its_name(queue, source):
    source = source.replace("HEAD", "LT_KERNEL(k, LT_INOUT(a))")
    source = source.replace("READ", "lt_read_near(a, 0, d)")
    with pytest.raises(lt.Error, match="reads a neighbour"):
        lt.from_recipe(queue, problem_of(source, random((2, 9, 4))))


WINDOW = np.s_[2:7, 5:34]
FORMS = {
    "pixel": (
        "LT_KERNEL(k, LT_IN_TILED(src, 1, 1), LT_OUT(dst))",
        "lt_write(dst, c, lt_read_near(src, c, -1, 1) + lt_x)",
        lambda src: src[3:8, 4:33] + np.arange(5, 34)[:, None],
    ),
    "group": (
        "LT_GROUP_KERNEL(k, LT_IN(src), LT_OUT(dst))",
        "lt_write(dst, c, lt_read(src, c) + lt_y)",
        lambda src: src[WINDOW] + np.arange(2, 7)[:, None, None],
    ),
    "row": (
        "LT_ROW_KERNEL(k, lt_pixel(src), LT_IN(src), LT_OUT(dst))",
        "{ lt_state->channel[c] += lt_read(src, c); lt_write(dst, c, lt_state->channel[c]); }",
        lambda src: src[WINDOW].cumsum(1),
    ),
    "column": (
        "LT_COLUMN_KERNEL(k, lt_pixel(src), LT_IN(src), LT_OUT(dst))",
        "{ lt_state->channel[c] += lt_read(src, c); lt_write(dst, c, lt_state->channel[c]); }",
        lambda src: src[WINDOW].cumsum(0),
    ),
    "sum": (
        "LT_SUM_KERNEL(k, LT_IN(src), LT_OUT(dst), LT_SUM(sum))",
        "{ lt_add(sum, c, lt_read(src, c)); lt_write(dst, c, lt_read(src, c)); }",
        lambda src: src[WINDOW],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_region_is_visited_and_nothing_else(queue, layout, form):
    head, statement, reference = FORMS[form]
    src, old = random((9, 41, 3)), random((9, 41, 3), low=-9, high=0)
    source = f"{head} {{ LT_EACH_CHANNEL(src, c) {statement}; }}"
    answer = answer_in(queue, layout, source, src, {"tolerance": {"relative": 1e-5}})
    got = run(answer, {"src": src, "dst": old}, origin=(2, 5), extents=(5, 29))
    old[WINDOW] = reference(src)
    np.testing.assert_array_equal(got["dst"], old)
    if form == "sum":
        np.testing.assert_array_equal(got["sum"][0], src[WINDOW].sum((0, 1)))


@pytest.mark.parametrize("view", [np.s_[1:8, 1:30], np.s_[::2, 1::3, :3], np.s_[1:, 4:, 1:]])
def test_views_are_read_and_written_where_they_lie(queue, layout, view):
    source = """LT_KERNEL(k, LT_IN(src), LT_OUT(dst)) {
        LT_EACH_CHANNEL (src, c) lt_write(dst, c, lt_read(src, c) + lt_read_near(src, c, 1, -1));
    }"""
    host, old = random((9, 40, 4), "u2"), random((9, 40, 4), "u2", 300, 400)
    src, dst = cla.to_device(queue, host), cla.to_device(queue, old)
    kernel = answer_in(queue, layout, source, host[view], {"arrays": {"src": {"border": "wrap"}}})
    kernel.build()(*(lt.Array.wrap(whole[view], channels_last=True) for whole in (src, dst)))
    old[view] = host[view] + np.roll(host[view], (1, -1), (0, 1))
    np.testing.assert_array_equal(dst.get(), old)
