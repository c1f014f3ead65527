"""When several work-items may share a walk or a pixel, and what they then give.

test_python.py runs these."""

import layouttune as lt
import numpy as np
import pyopencl as cl
import pytest
from kernel_rig import LAYOUTS, PLAIN, PLANAR, answer_in, problem_of, random, run


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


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
        ("u1", "uint", "*lt_state += lt_read(a, 0); HALVE", {}, False),
    ],
)
def test_a_walk_is_split_only_where_that_keeps_its_result(
    queue, dtype, state, body, tolerance, splits
):
    head = f"LT_ROW_KERNEL(k, {state}, LT_IN(a), LT_OUT(b))"
    source = f"""#ifdef cl_khr_fp64
    #define HALVE *lt_state /= 2;
    #else
    #define HALVE
    #endif
    {head} {{ {body} lt_write(b, 0, *lt_state); }}"""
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
