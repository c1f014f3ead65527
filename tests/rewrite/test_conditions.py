"""Each step's condition, against kernels that are built to break it."""

import dataclasses

import numpy as np
import pytest
from rewriting import Case, Local, assert_same, layout, rewrite

W, H = 24, 10
LOOP = {"block": [16, 2], "manner": "loop", "local": [1, 1]}
LOCKSTEP = {"block": [8, 2], "manner": "lockstep", "local": [1, 1]}
UNROLLED = {"block": [4, 3], "manner": "unrolled", "local": [4, 2], "wide": True}
FACTS = {"constants": [2, 3], "restricted": True, "fixedGrid": True}
TRANSPOSED = {"layouts": [layout(0, "transposed", 4, W, 1), layout(1, "transposed", 4, W)]}
WHOLE_GROUP = {"block": [8, 2], "manner": "lockstep", "local": [1, 1], **FACTS}


def numbers(count, seed=0):
    return np.random.default_rng(seed).integers(1, 1000, count, np.int32)


def case_of(body, helpers="", **launch):
    """The body starts at line 3."""
    source = f"""{helpers} __kernel void k(__global int *in, __global int *out, int w, int h) {{
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        {body}
    }}"""
    arguments = [numbers(W * H), numbers(W * H, 1), np.int32(W), np.int32(H)]
    return Case(source, launch.pop("grid", (W, H)), arguments, **launch)


def refusal(case, recipe):
    return rewrite(case, recipe)["variants"][0].get("refused")


def test_aliased_arguments_are_not_restrict_and_keep_their_layout():
    case = case_of("out[i] = 1; out[i] += in[i]; out[i] *= in[i];")
    case.arguments[1] = case.arguments[0]
    reply = assert_same(case, {**FACTS, **UNROLLED})
    assert "restrict" not in reply["variants"][0]["code"]
    assert reply["analysis"]["restricted"] == "`in` shares memory with another argument"
    assert refusal(case, TRANSPOSED) == "`in` shares memory with another argument"


def test_a_variant_lists_what_it_takes_for_granted():
    recipes = {"local": [8, 2]}, {"restricted": True}, {"constants": [2]}, TRANSPOSED, LOOP
    found = rewrite(case_of("out[i] = in[i];"), *recipes)["variants"]
    assert [(v["sameGrid"], v.get("sameArguments"), v.get("unaliased")) for v in found] == [
        (False, None, None),
        (False, None, [0, 1]),
        (False, [2], None),
        (False, [0, 1], [0, 1]),
        (True, None, None),
    ]


SWAP = """__local int tile[2][8];
    tile[get_local_id(1)][get_local_id(0)] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x > 20) return;
    out[i] = tile[1 - get_local_id(1)][7 - get_local_id(0)];"""


def test_a_barrier_keeps_the_group_and_allows_the_rest():
    case = case_of(SWAP, local=(8, 2))
    for recipe in {"local": [4, 2]}, LOOP, {"swapAxes": True}, {**WHOLE_GROUP, "block": [4, 2]}:
        assert refusal(case, recipe) == "`barrier` at line 5 depends on the work-group"
    kept, whole = assert_same(case, {**FACTS, **TRANSPOSED}, WHOLE_GROUP)["variants"]
    assert "*restrict out" in kept["code"]
    talks = case_of("out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); in[i] = out[i ^ 1];", local=(8, 2))
    assert "restrict" not in assert_same(talks, FACTS)["variants"][0]["code"]
    parts = {"block": [2, 2], "local": [4, 1], "manner": "unrolled", "wide": True, **FACTS}
    assert_same(case, parts, {**parts, "spread": True})
    assert "barrier" not in whole["code"] and whole["sameLocal"]


def test_a_whole_group_reduces_through_barriers_in_a_loop():
    source = """__kernel void k(__global const int *in, __global int *out, __local int *part) {
        int me = get_local_id(0), mine = in[get_global_id(0)];
        part[me] = mine;
        for (int step = 1; step < part[0] % 2 + 16; step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = me >= step ? part[me - step] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            part[me] += other;
        }
        out[get_global_id(0)] = part[me] - mine + get_group_id(0);
    }""".replace("part[0] % 2", "in[0] % 2")
    case = Case(source, (64,), [numbers(80), numbers(80), Local(64)], (16,), (5,))
    assert_same(case, {"block": [16], "manner": "lockstep", "local": [1]})


def test_a_barrier_that_may_part_a_group_is_not_dropped():
    case = case_of("if (in[i] > 0) barrier(CLK_GLOBAL_MEM_FENCE); out[i] = 1;", local=(8, 2))
    assert "reach the barrier at line 3" in refusal(case, WHOLE_GROUP)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("out[atomic_inc(in)] = i;", "the result of `atomic_inc` at line 3 depends on the order"),
        ("atomic_xchg(out, i);", "the result of `atomic_xchg` at line 3 depends on the order"),
        ('printf("%d", i);', "`printf` at line 3 depends on the order of work-items"),
        ("while (!*(volatile __global int *)in) {}", "volatile memory at line 3"),
        ("__local int t[1]; t[0] = i; out[i] = t[0];", "share the local memory `t` at line 3"),
        ("out[i] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE);", "`mem_fence` at line 3"),
        ("out[i] = get_local_id(0);", "`get_local_id` at line 3 depends on the work-group"),
    ],
)
def test_what_shows_order_or_group_keeps_both(body, reason):
    for variant in rewrite(case_of(body), {"local": [4, 2]}, UNROLLED)["variants"]:
        assert reason in variant["refused"]


def test_atomics_whose_results_are_dropped_may_go_in_any_order():
    case = case_of("atomic_add(&out[in[i] % 50], x); atomic_max(out + 60 + y, in[i]);")
    assert_same(case, {**FACTS, **LOOP}, {**FACTS, **UNROLLED, **TRANSPOSED})


def test_a_helper_still_sees_the_programs_own_work_group():
    helper = "int place(int axis) { return get_local_id(axis) * 100 + get_group_id(axis); }"
    body = "out[i] = place(0) * 7 + place(in[i] % 4) + get_num_groups(1) * get_local_size(0);"
    case = case_of(body, helper, grid=(18, 8), local=(6, 4), offset=(3, 1))
    reply = assert_same(case, {"local": [9, 2]}, {**UNROLLED, "swapAxes": True})
    assert all(variant["sameLocal"] for variant in reply["variants"])


def test_swapped_axes_alone_serve_any_grid():
    body = "out[i] = in[i] + get_global_size(0) * 100 + get_global_offset(in[i] % 4);"
    other = case_of(body, grid=(18, 6), local=(6, 2), offset=(3, 1))
    (variant,) = assert_same(case_of(body), {"swapAxes": True}, run_as=other)["variants"]
    assert variant["swapped"] and not variant["sameGrid"]


def test_early_returns_and_a_global_offset():
    body = """if (x >= w || y >= h) return;
        for (int k = 0; k < 40; k++) { if (in[k] < x * 9) return; if (k == y) continue; out[i]++; }
        out[i] += get_global_offset(0) + get_global_size(1) + get_work_dim();"""
    case = case_of(body, grid=(27, 11), offset=(2, 1))
    assert_same(case, *({**FACTS, **shape} for shape in (LOOP, LOCKSTEP, UNROLLED)))


def test_indexes_that_cross_rows_or_are_negative():
    body = """__global int *last = in + w * h - 1, *p = in + i;
        out[i] = last[-i] + in[(i + 7) % (w * h)] + (i > w ? p[-w - 1] : 0) + in[in[i] % (w * h)];
        if (i + 3 < w * h) out[i] += vload4(0, p).w + in[i + 1];"""
    blocks = {"layouts": [layout(0, "transposed", 8, 5, 0, 4), layout(1, "pitched", 4, W, 5)]}
    image = {"layouts": [layout(0, "image", 4, W)]}
    assert_same(
        case_of(body), TRANSPOSED, {**FACTS, **LOOP, **TRANSPOSED}, {**FACTS, **blocks}, image
    )


def test_a_scalar_that_is_not_made_constant_may_vary():
    case = case_of("if (x < w && y < h) out[i] = in[x * h + y] / w;")
    other = dataclasses.replace(case, arguments=[*case.arguments[:2], np.int32(17), np.int32(H)])
    reply = assert_same(case, {**FACTS, "constants": [3], **LOOP, **TRANSPOSED}, run_as=other)
    assert 2 not in reply["variants"][0]["sameArguments"]


def test_what_is_written_does_not_depend_on_scalars():
    arrays = rewrite(case_of("if (w == 1) in[i] = 0; out[i] = 2;"))["analysis"]["arguments"]
    assert [(array["read"], array["written"]) for array in arrays[:2]] == [(False, True)] * 2


@pytest.mark.parametrize(
    "body",
    [
        "out[i] = (size_t)in % 64;",
        "__global int *either = x & 1 ? in : out; out[i] = either[i];",
        "__global int *rows[] = {in, in + w}; out[i] = rows[y & 1][x];",
        "__global int *p = in, **q = &p; out[i] = (*q)[i];",
    ],
)
def test_a_pointer_that_escapes_keeps_its_layout(body):
    reply = rewrite(case_of(body), {"layouts": TRANSPOSED["layouts"][:1]}, {**FACTS, **LOOP})
    array = reply["analysis"]["arguments"][0]
    assert array["traced"].startswith("`in` escapes at line 3") and array["written"]
    assert [variant.get("refused") for variant in reply["variants"]] == [array["traced"], None]


def test_a_number_is_never_cut_in_two():
    crooked = case_of("out[i] = *(__global int *)((__global uchar *)in + i);")
    assert "may not be aligned" in refusal(crooked, TRANSPOSED)
    narrow = {"layouts": [layout(0, "transposed", 2, W)]}
    assert "which a unit must not cut" in refusal(case_of("out[i] = in[i];"), narrow)
    assert refusal(crooked, {"layouts": [layout(1, "image", 4, W)]}) == "the kernel writes `out`"


def test_a_null_buffer_can_be_asked_for():
    case = case_of("out[i] = (in ? in[i] : 5) + (in == 0);")
    absent = dataclasses.replace(case, arguments=[None, *case.arguments[1:]])
    assert assert_same(absent, FACTS)["variants"][0]["sameArguments"] == [0, 2, 3]
    assert_same(case, {"restricted": True}, run_as=absent)


def test_constants_do_not_change_how_floats_round():
    body = """const float third = w * 0.1f; float v = in[i] * 1e-3f;
        float a = w * 0.1f + v, b = (h > 2 ? v * 0.7f : 1.0f) + v, c = third * 0.3f - v;
        out[i] = as_int(a) ^ as_int(b) * 3 ^ as_int(c) * 5;"""
    assert_same(case_of(body), FACTS, {**FACTS, **LOOP})


def test_integers_that_wrap_still_wrap():
    body = """uint u = x - 1; uchar c = i * 7; int s = (int)(u * 0x9e3779b9u);
        out[i] = (u < w) + (c + 250 > 300) * 2 + (s < 0) * 4 + (x - 5) / 4 * 8 + (x - 5) % 3 * 64;
        for (uchar k = 250; k != (uchar)x; k++) out[i] += u >> 31;"""
    assert_same(case_of(body), {**FACTS, **LOOP}, {**FACTS, **UNROLLED})


def test_structs_become_planes_and_move_in_words():
    source = """typedef struct { float2 at; short tag[2]; struct { uchar r, g, b, a; } tint; } Dot;
    __kernel void k(__global Dot *dots, __global const uchar *rgb, __global uchar *grey) {
        int i = get_global_id(0);
        Dot dot = dots[i];
        uchar3 colour = vload3(i, rgb);
        dot.tint.g += colour.y;
        dot.at.yx = (float2)(dot.tag[1], colour.z);
        dots[i] = dot;
        dots[i].at.x += 1;
        grey[i] = colour.x / 2 + dots[i].tint.g;
    }"""
    case = Case(source, (64,), [numbers(256), numbers(48), numbers(16)])
    planes = [layout(0, "transposed", 4, 4, 0, 4), layout(1, "transposed", 1, 3)]
    shape = {"restricted": True, "block": [4], "manner": "unrolled", "wide": True}
    wide, planar = assert_same(case, shape, {**shape, "layouts": planes})["variants"]
    assert "lt_uint2 *)dots" in wide["code"] and "lt_uint *)grey" in wide["code"]
    assert "%" not in planar["code"].split("*/")[1]


def test_the_analysis_finds_rows_records_and_strides():
    body = "for (int k = 0; k < w; k++) out[i] += in[x * h + k / 8] + in[k];"
    analysis = rewrite(case_of(body))["analysis"]
    walked = analysis["arguments"][0]
    assert analysis["loops"] and walked["strideBytes"] == [4 * H, 0, 0]
    assert analysis["arguments"][1]["rowBytes"] == [4 * W] and not walked["steers"]
    assert rewrite(case_of("out[in[i]] = 1;"))["analysis"]["arguments"][0]["steers"]


def test_a_contiguous_axis_is_found_where_the_rows_length_is_unknown():
    analysis = rewrite(case_of("out[x * in[0] + y] = 1;"))["analysis"]
    assert analysis["arguments"][1]["strideBytes"][1] == 4


def test_a_union_moves_as_its_first_member_if_that_fills_it():
    source = """typedef union { struct { float real, imag; }; struct { float x, y; }; } Number;
    __kernel void k(__global Number *z) {
        Number old = z[get_global_id(0)];
        old.x += old.imag;
        z[get_global_id(0)] = old;
    }"""
    planes = {"layouts": [layout(0, "transposed", 4, 2)]}
    assert_same(Case(source, (16,), [np.arange(32, dtype=np.float32)]), planes)
    short = Case(source.replace("real, imag", "imag"), (16,), [numbers(32)])
    assert refusal(short, planes) == "the access to `z` at line 3 cannot be taken apart"
