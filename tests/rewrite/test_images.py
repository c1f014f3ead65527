"""Images as buffers, against the driver's own images."""

import numpy as np
import pyopencl as cl
import pytest
from rewriting import Case, Image, Sampler, assert_same, build, layout, rewrite, run

ORDER, TYPE, ADDRESSING = cl.channel_order, cl.channel_type, cl.addressing_mode
BORDER = Sampler(ADDRESSING.CLAMP)
BUFFERS = [layout(0, "buffer"), layout(1, "buffer")]


def image_of(order, channels, channel_type, dtype, shape=(6, 16)):
    numbers = np.random.default_rng(channels).integers(0, 2**16, (*shape, channels))
    return Image(numbers.astype(dtype), order, channel_type)


def case_of(body, *format, sampler=BORDER):
    source = f"""__kernel void k(__read_only image2d_t in, __write_only image2d_t out,
                                  sampler_t s) {{
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        {body}
    }}"""
    return Case(source, (16, 6), [image_of(*format), image_of(*format), sampler])


@pytest.mark.parametrize(
    ("suffix", "format"),
    [
        ("f", (ORDER.R, 1, TYPE.UNORM_INT8, np.uint8)),
        ("f", (ORDER.BGRA, 4, TYPE.UNORM_INT8, np.uint8)),
        ("f", (ORDER.RGBA, 4, TYPE.UNORM_INT16, np.uint16)),
        ("f", (ORDER.RGBA, 4, TYPE.FLOAT, np.float32)),
        ("i", (ORDER.RGBA, 4, TYPE.SIGNED_INT8, np.int8)),
        ("ui", (ORDER.R, 1, TYPE.UNSIGNED_INT16, np.uint16)),
    ],
)
def test_some_formula_gives_the_drivers_pixels(suffix, format):
    body = """WRITE(out, at, READ(in, s, at + (int2)(1, -1)).zyxw / 2 * 3 - READ(in, at) / 4
        + READ(in, s, convert_float2(at) - 0.25f) / 2);"""
    body = body.replace("READ", f"read_image{suffix}").replace("WRITE", f"write_image{suffix}")
    case = case_of(body, *format)
    recipes = [{"layouts": BUFFERS, "readFormula": formula} for formula in (1, 0)]
    reply = rewrite(case, *recipes)
    program = build(reply["common"] + "".join(v["code"] for v in reply["variants"]), "")
    expected = run(case, build(case.source, ""))
    pairs = zip(reply["variants"], recipes, strict=True)
    assert any(run(case, program, *pair) == expected for pair in pairs)
    assert reply["variants"][0]["sameArguments"] == [0, 1, 2]


def test_a_volume_is_clamped_along_each_axis():
    source = """const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    __kernel void k(__read_only image3d_t in, __global uint4 *out) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        out[(at.z * 6 + at.y) * 8 + at.x] =
            read_imageui(in, edge, at - 1) + convert_uint4(get_image_dim(in));
    }"""
    volume = image_of(ORDER.RGBA, 4, TYPE.UNSIGNED_INT8, np.uint8, (3, 4, 5))
    case = Case(source, (8, 6, 5), [volume, np.zeros(8 * 6 * 5 * 4, np.uint32)])
    reply = assert_same(case, {"layouts": BUFFERS[:1], "block": [8, 2, 2]}, {})
    assert "read_imageui(in, edge, " in reply["variants"][1]["code"]


@pytest.mark.parametrize(
    ("read", "reason"),
    [
        ("read_imagef(in, s, (float2)(0.5f))", "`in` is interpolated at line 4"),
        ("read_imagef(in, whole, (float2)(0.5f))", "by normalised coordinates at line 4"),
        ("convert_float4(read_imageui(in, at))", "cannot be imitated for its format"),
        ("(float4)(get_image_channel_order(in))", "cannot be imitated for its format"),
    ],
)
def test_what_cannot_be_imitated_stays_an_image(read, reason):
    body = "const sampler_t whole = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT; "
    linear = Sampler(ADDRESSING.CLAMP, cl.filter_mode.LINEAR)
    form = ORDER.R, 1, TYPE.FLOAT, np.float32
    case = case_of(f"{body}write_imagef(out, at, {read});", *form, sampler=linear)
    both, one = rewrite(case, {"layouts": BUFFERS}, {"layouts": BUFFERS[1:]})["variants"]
    assert reason in both["refused"] and "code" in one
