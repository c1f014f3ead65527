"""What only generated kernels have, against NumPy and SciPy. test_python.py runs these.

Each test takes a few of LAYOUTS, and with LAYOUTTUNE_TEST_ROUNDS=12 all of them."""

import os
import zlib

import layouttune as lt
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from scipy import ndimage

ROUNDS = int(os.environ.get("LAYOUTTUNE_TEST_ROUNDS", "1"))
PLAIN = {"storage": "buffer", "order": "interleaved"}
PLANAR = {"storage": "buffer", "order": "planar", "alignBytes": 16}
TILE = {"order": "planar", "paddingElements": 1}
LAYOUTS = [
    (PLAIN, {"vectorWidth": 1}),
    (PLANAR, {"vectorWidth": 4, "blockY": 2, "copies": 4}),
    (PLAIN, {"vectorWidth": 8, "lanes": "loop", "copies": 2}),
    ({**PLAIN, "order": "padded"}, {"vectorWidth": 2, "tile": TILE}),
    ({**PLANAR, "swapAxes": True}, {"vectorWidth": 1, "blockY": 4, "prefetch": 2}),
    ({"storage": "image", "order": "planar"}, {"vectorWidth": 2, "copies": 1}),
    ({**PLANAR, "tileWidth": 4, "tileHeight": 2}, {"vectorWidth": 4, "split": 4}),
    (PLANAR, {"vectorWidth": 4, "lanes": "loop", "tile": TILE}),
    ({**PLANAR, "channelBlock": 2}, {"vectorWidth": 4, "lanes": "loop", "blockY": 2}),
    (PLAIN, {"vectorWidth": 4, "prefetch": 2, "split": 2}),
    ({"storage": "image", "order": "padded", "handoff": "copy"}, {"vectorWidth": 1}),
    (PLANAR, {"vectorWidth": 4, "prefetch": 3}),
]


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture(params=range(ROUNDS))
def layout(request):
    name = request.node.name.replace(f"{request.param}-", "", 1).replace(f"[{request.param}]", "")
    return LAYOUTS[(zlib.crc32(name.encode()) + request.param) % len(LAYOUTS)]


def random(shape, dtype="f4", low=0, high=100):
    return np.random.default_rng(1).integers(low, high, shape).astype(dtype)


def problem_of(source, host, manifest=None):
    return lt.Problem(
        "k", host.shape, host.dtype, channels_last=True, source=source, manifest=manifest or {},
        signed=True,
    )  # fmt: skip


def answer_in(queue, layout, source, host, manifest=None):
    """As much of the layout as has a meaning for this kernel and this device."""
    problem = problem_of(source, host, manifest)
    recipe = lt.from_recipe(queue, problem).recipe
    launch = recipe["kernels"][0]
    launch["workGroup"] = [min(extent, 3) for extent in launch["workGroup"]]
    changes = [(launch, {key: value}) for key, value in layout[1].items()]
    for part, change in changes + [(array, layout[0]) for array in recipe["arrays"]]:
        before = dict(part)
        part.update(change)
        try:
            lt.from_recipe(queue, problem, recipe)
        except lt.Error:
            part.clear()
            part.update(before)
    return lt.from_recipe(queue, problem, recipe)


def run(answer, hosts, **keywords):
    arrays = {name: answer.array(name) for name in answer.layouts}
    for name, host in hosts.items():
        arrays[name].upload(host)
    answer.build()(*arrays.values(), **keywords)
    return {name: array.download() for name, array in arrays.items()}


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
    ("dtype", "state", "body", "tolerance", "splits"),
    [
        ("u1", "uint", "*lt_state += 2 * lt_read(a, 0);", {}, True),
        ("f4", "float", "*lt_state -= lt_read(a, 0);", {"relative": 1e-5}, True),
        ("f4", "float", "*lt_state += lt_read(a, 0);", {}, False),
        ("f4", "float", "*lt_state += lt_read(a, 0);", {"relative": 0}, False),
        ("f4", "int", "*lt_state += lt_read(a, 0);", {"relative": 1e-5}, False),
        ("u1", "uint", "*lt_state += 0.5f * lt_read(a, 0);", {}, False),
        ("u1", "uint", "*lt_state += *lt_state + lt_read(a, 0);", {}, False),
        ("u1", "uint", "if (*lt_state < 9) *lt_state += lt_read(a, 0);", {}, False),
        ("u1", "uint", "lt_write(b, 0, (*lt_state)++);", {}, False),
    ],
)
def test_a_walk_is_split_only_where_that_keeps_its_result(
    queue, dtype, state, body, tolerance, splits
):
    head = f"LT_ROW_KERNEL(k, {state}, LT_IN(a), LT_OUT(b))"
    source = f"{head} {{ {body} lt_write(b, 0, *lt_state); }}"
    answer = answer_in(
        queue, LAYOUTS[9], source, random((2, 9, 1), dtype), {"tolerance": tolerance}
    )
    assert ("split" in answer.recipe["kernels"][0]) == splits


@pytest.mark.parametrize(("form", "axis"), [("ROW", 1), ("COLUMN", 0)])
def test_a_relay_keeps_the_order_of_any_walk(queue, form, axis):
    source = f"""LT_{form}_KERNEL(k, float2, LT_IN(src), LT_OUT(dst)) {{
        *lt_state = (float2)(lt_state->y, 0.5f * lt_state->x + lt_read(src, 0));
        lt_write(dst, 0, lt_state->y);
    }}"""
    src, old = np.random.default_rng(1).random((43, 76, 1), "f4"), random((43, 76, 1))
    launch = {"vectorWidth": 4, "prefetch": 2, "relay": True, "split": 4}
    recipe = {
        "arrays": [PLAIN] * 2,
        "kernels": [launch | {"workGroup": [3 - 2 * axis, 1 + 2 * axis, 1]}],
    }
    answer = lt.from_recipe(queue, problem_of(source, src), recipe)
    got = run(answer, {"src": src, "dst": old}, origin=(1, 5), extents=(41, 70))
    walk = np.moveaxis(src[1:42, 5:75], axis, 0)
    for i in range(2, len(walk)):
        walk[i] += walk[i - 2] / 2
    old[1:42, 5:75] = src[1:42, 5:75]
    np.testing.assert_array_equal(got["dst"], old)


def test_a_pass_may_share_pixels_and_run_backwards(queue):
    source = """LT_KERNEL(first, LT_IN(src), LT_OUT(mid)) {
        LT_EACH_CHANNEL (src, c) lt_write(mid, c, lt_read(src, c) + lt_read(src, 0));
    }
    LT_KERNEL(second, LT_IN(mid), LT_OUT(dst)) {
        LT_EACH_CHANNEL (mid, c) lt_write(dst, c, lt_read(mid, 5 - c) + lt_y + 10 * lt_z);
    }"""
    src = random((3, 7, 9, 6), "u1")
    launch = {"vectorWidth": 4, "workGroup": [2, 3, 2], "blockChannels": 2, "unpack": "vector"}
    recipe = {"arrays": [PLAIN, PLANAR, PLAIN], "kernels": [launch, launch | {"backwards": True}]}
    got = run(lt.from_recipe(queue, problem_of(source, src), recipe), {"src": src})
    z, y = np.indices(src.shape)[:2]
    np.testing.assert_array_equal(got["dst"], (src + src[..., :1])[..., ::-1] + y + 10 * z)


def test_pixels_are_not_shared_in_a_layout_that_forbids_it(queue):
    source = """LT_KERNEL(k, LT_IN(src), LT_OUT(dst)) {
        LT_EACH_CHANNEL (src, c) lt_write(dst, c, lt_read(src, c) + c);
    }"""
    host = random((5, 9, 3), "u1")
    answer = answer_in(queue, (PLAIN, {"blockChannels": 1}), source, host)
    assert answer.recipe["kernels"][0]["blockChannels"] == 1
    dst = lt.Array.custom(queue, host.shape, "u1", PLAIN | {"order": "padded"}, channels_last=True)
    answer.build()(answer.array("src").upload(host), dst)
    np.testing.assert_array_equal(dst, host + [0, 1, 2])


EACH = "LT_EACH_CHANNEL (a, c)"
WRITE = "lt_write(b, c, lt_read(a, c));"


@pytest.mark.parametrize(
    ("body", "shares"),
    [
        (f"{EACH} {WRITE}", True),
        (f"int t = lt_read(a, 3); {EACH} {{ int s = t; s += n; lt_write(b, c, s * t); }}", True),
        (f"const int w[] = {{1, 2}}; {EACH} lt_write(b, c, w[c & 1] * get(a, c));", True),
        (f"int s = 0; {EACH} lt_write(b, c, s += lt_read(a, c));", False),
        (f"int s = 0; {EACH} lt_write(b, c, ++(s));", False),
        (f"int2 s = 0; {EACH} lt_write(b, c, s.x++);", False),
        (f"int s = 0, *p = &s; {EACH} lt_write(b, c, next(p));", False),
        (f"int s = 0; {EACH} lt_write(b, c, next(&s));", False),
        (f"int s[1] = {{0}}; {EACH} lt_write(b, c, next(s));", False),
        (f"Box s = {{0}}; {EACH} lt_write(b, c, next(s));", False),
        (f"{EACH} lt_write(b, c, n++);", False),
        (f"const int k = 2 * n; {EACH} lt_write(b, c, taps[c] & k);", True),
        (f"{EACH} lt_write(b, c, *taps++);", False),
        (f"const int *p = taps; {EACH} lt_write(b, c, *p++);", False),
        (f"const int k = 1, *p = taps; {EACH} {{ lt_write(b, c, *p); p += k; }}", False),
        (f"{EACH} lt_write(b, 3 - c, 1);", False),
        (f"{EACH} {{ {WRITE} c++; }}", False),
        (f"{EACH} {{ if (lt_read(a, c)) break; {WRITE} }}", False),
        (f"{EACH} {{ if (lt_read(a, c)) return; {WRITE} }}", False),
        (f"{EACH} {{ {WRITE} put(b, 0); }}", False),
        (f"int k = 1; {{ int k = 0; }} {EACH} {{ {WRITE} if (k) put(b, 0); }}", False),
        (f"int s = 0; {EACH} {{ ADD(s); lt_write(b, c, s); }}", False),
        (f"lt_write(b, 0, 1); {EACH} if (c) {WRITE}", False),
        (f"int s = 0; {EACH} s++; {EACH} lt_write(b, c, s);", False),
        (f"int s = 0; for (; s < 2; s++) {{ ; {EACH} {WRITE} }}", False),
    ],
)
def test_a_pixel_is_shared_only_if_its_channels_are_independent(queue, body, shares):
    source = f"""typedef int Box[1];
    #ifdef cl_khr_fp64
    #define ADD(s) s++
    #else
    #define ADD(s)
    #endif
    int next(int *p) {{ return ++*p; }}
    int get(LT_IN(from), int c) {{ return lt_read(from, c); }}
    void put(LT_OUT(to), int c) {{ lt_write(to, c, 1); }}
    LT_KERNEL(k, LT_IN(a), LT_OUT(b), LT_ARG(int, n), LT_ARG(int, taps[4])) {{ {body} }}"""
    layout = (PLAIN, {"blockChannels": 2})
    answer = answer_in(queue, layout, source, random((2, 9, 4), "u1"), {"scalars": {"n": 1}})
    assert ("blockChannels" in answer.recipe["kernels"][0]) == shares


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
