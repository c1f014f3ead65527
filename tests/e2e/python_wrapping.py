"""A program's own memory, events and queues in the Python package. test_python.py runs these."""

import gc
import threading

import layouttune as lt
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.cltypes
import pyopencl.tools
import pytest

SLOPE = """LT_KERNEL(slope, LT_IN(src), LT_OUT(dst)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read_near(src, c, 1, 0) - lt_read_near(src, c, 0, -1));
}"""
PLANAR = {"storage": "buffer", "order": "planar", "alignBytes": 16}
FEW = {"storages": "buffer", "vector_widths": 1, "max_padding_percent": 0, "effort": "quick"}


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture(scope="module")
def kernel(queue):
    return lt.query(queue, lt.Problem("slope", (8, 32), "f4", source=SLOPE)).build()


def random(shape, dtype="f4"):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


def slope(host):
    padded = np.pad(host, [(1, 0), (0, 1)] + [(0, 0)] * (host.ndim - 2), "edge")
    return padded[1:, 1:] - padded[:-1, :-1]


VIEWS = {
    "whole": lambda a: a,
    "rows": lambda a: a[3:9],
    "window": lambda a: a[1:11, 3:30],
    "skipping": lambda a: a[::2, 1::3],
    "transposed": lambda a: a.T[2:],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_transfers_touch_only_the_view(queue, view):
    host = random((12, 37))
    whole = cla.to_device(queue, host)
    array = lt.Array.wrap(view(whole))
    np.testing.assert_array_equal(array, view(host))
    np.testing.assert_array_equal(array.to_pyopencl().get(), view(host))
    assert array.to_pyopencl(strided=True).base_data == whole.base_data
    array.upload(-view(host)).fill(7, origin=(1, 2))
    view(host)[...] *= -1
    view(host)[1:, 2:] = 7
    np.testing.assert_array_equal(whole.get(), host)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_kernels_touch_only_the_view(queue, kernel, view):
    host, expected = random((12, 37)), np.full((12, 37), -1, "f4")
    src, dst = cla.to_device(queue, host), cla.to_device(queue, expected)
    kernel(lt.Array.wrap(view(src)), lt.Array.wrap(view(dst)))
    view(expected)[...] = slope(view(host))
    np.testing.assert_array_equal(dst.get(), expected)


def test_halves_of_one_buffer_are_apart_and_shifted_views_are_not(queue, kernel):
    host = random((8, 64))
    whole = cla.to_device(queue, host)
    left, right, middle = (lt.Array.wrap(whole[:, x : x + 32]) for x in (0, 32, 16))
    kernel(left, right)
    np.testing.assert_array_equal(whole.get()[:, 32:], slope(host[:, :32]))
    for mistake in (lambda: kernel(left, middle), lambda: left.copy_from(middle)):
        with pytest.raises(lt.Error, match="overlap in memory"):
            mistake()


def test_three_channels_of_four_leave_the_fourth(queue):
    host = random((6, 21, 4), "u1")
    src, dst = cla.to_device(queue, host), cla.to_device(queue, host)
    problem = lt.Problem("slope", (6, 21, 3), "u1", channels_last=True, source=SLOPE)
    lt.query(queue, problem).build()(*(lt.Array.wrap(a[:, :, :3], True) for a in (src, dst)))
    host[:, :, :3] = slope(host[:, :, :3])
    np.testing.assert_array_equal(dst.get(), host)


@pytest.mark.parametrize(
    ("channel_type", "dtype"),
    [("FLOAT", "f4"), ("HALF_FLOAT", "f2"), ("UNORM_INT8", "u1"), ("SIGNED_INT16", "i2")],
)
def test_images(queue, channel_type, dtype):
    host = random((6, 20, 4), dtype)
    texel = cl.ImageFormat(cl.channel_order.RGBA, getattr(cl.channel_type, channel_type))
    images = [cl.Image(queue.context, cl.mem_flags.READ_WRITE, texel, (20, 6)) for _ in "ab"]
    src, dst = (lt.Array.wrap(image, queue=queue) for image in images)
    assert (src.shape, src.dtype) == (host.shape, host.dtype)
    problem = lt.Problem("slope", host.shape, dtype, channels_last=True, source=SLOPE, signed=True)
    lt.query(queue, problem).build()(src.upload(host), dst)
    raw = np.empty_like(host)
    cl.enqueue_copy(queue, raw, images[1], origin=(0, 0), region=(20, 6))
    np.testing.assert_array_equal(raw, slope(host))


def test_buffers_and_vector_dtypes(queue):
    host = random((5, 8, 4))
    vectors = cla.to_device(queue, host.view(cl.cltypes.float3)[..., 0])
    np.testing.assert_array_equal(lt.Array.wrap(vectors), host[..., :3])
    place = {"shape": (4, 6), "dtype": "f4", "offset": 132, "strides": (128, 16)}
    raw = lt.Array.wrap(vectors.base_data, queue=queue, **place)
    np.testing.assert_array_equal(raw, host[1:, :6, 1])
    assert (raw.layout.offset_bytes, raw.layout.stride_bytes) == (132, (128, 16))


def test_pooled_memory_is_not_handed_out_again(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    array = lt.Array.wrap(cla.to_device(queue, random(64), allocator=pool))
    gc.collect()
    assert pool.active_blocks == 1
    np.testing.assert_array_equal(array, random(64))


@pytest.mark.parametrize(
    ("recipe", "blocks"),
    [
        ({}, {}),
        (PLANAR, {}),
        ({"storage": "image", "order": "planar"}, {}),
        ({"swapAxes": True}, {}),
        ({"tileWidth": 4, "tileHeight": 2}, {0: (2, 576), 1: (4, 192)}),
        ({"order": "planar", "channelBlock": 4}, {"channels": (4, 800)}),
    ],
)
def test_any_layout_is_handed_back(queue, recipe, blocks):
    host, recipe = random((5, 10, 6)), {"storage": "buffer", "order": "interleaved", **recipe}
    array = lt.Array.custom(queue, host.shape, "f4", recipe, channels_last=True).upload(host)
    assert array.layout.blocks == blocks
    back = array.to_pyopencl()
    np.testing.assert_array_equal(back.get(), host)
    assert (back.base_data == array.memory) == (len(recipe) == 2 and "planar" not in str(recipe))


def test_a_pinned_array_keeps_its_layout_and_the_rest_is_tuned(queue):
    host = random((8, 32, 3))
    src = lt.Array.wrap(cla.to_device(queue, host), channels_last=True)
    described = {"channels_last": True, "source": SLOPE, "orders": "planar", **FEW}
    answer = lt.tune(queue, lt.Problem("slope", host.shape, "f4", pins={"src": src}, **described))
    assert (answer.source, answer.layouts["src"]) == ("measured", src.layout)
    assert answer.layouts["dst"].order == "planar"
    dst = answer.array("dst")
    answer.build()(src, dst)
    np.testing.assert_array_equal(dst, slope(host))


def test_a_transposed_view_is_pinned_without_naming_a_feature(queue):
    src = lt.Array.wrap(cla.to_device(queue, random((32, 8))).T)
    problem = lt.Problem("map", (8, 32), "f4", pins={"src": src}, **FEW)
    for ask, source in (lt.query, "default"), (lt.tune, "measured"):
        answer = ask(queue, problem)
        assert (answer.source, answer.layouts["src"]) == (source, src.layout)
        assert answer.layouts["dst"].stride_bytes == (128, 4)


def test_an_original_kernel_is_timed_beside_the_port(queue):
    original = """kernel void twice(global float *a, int n) { a[get_global_id(0)] *= 2; }"""
    port = "LT_KERNEL(twice, LT_INOUT(a)) { lt_write(a, 0, 2 * lt_read(a, 0)); }"
    problem = lt.Problem("twice", (4, 8), "f4", source=port, baseline=original, **FEW)
    assert lt.tune(queue, problem).baseline_ns > 0


def test_what_cannot_be_wrapped_says_why_and_what_to_do(queue, kernel):
    array = cla.zeros(queue, (8, 32), "f4")
    other = cl.CommandQueue(cl.Context([queue.device]))
    theirs, mine, wrap = (
        lt.Array.wrap(cla.zeros(other, (8, 32), "f4")),
        lt.Array.wrap(array),
        lt.Array.wrap,
    )
    raw = {"queue": queue, "shape": (8, 32), "dtype": "f4"}
    constant = wrap(cl.Buffer(queue.context, cl.mem_flags.READ_ONLY, 1024), **raw)
    for error, words, mistake in [
        (lt.Error, "runs backwards; copy", lambda: wrap(array[::-1])),
        (lt.Error, "repeats its elements", lambda: wrap(array.data, strides=(0, 4), **raw)),
        (lt.Error, "may overlap", lambda: wrap(array.data, strides=(8, 4), **raw)),
        (lt.Error, "multiple of the element's 4", lambda: wrap(array.data, offset=2, **raw)),
        (
            lt.Error,
            "end at byte 1028 of a buffer of 1024",
            lambda: wrap(array.data, offset=4, **raw),
        ),
        (lt.Error, "another context", lambda: wrap(array, queue=other)),
        (lt.Error, "src belongs to another context", lambda: kernel(theirs, mine)),
        (lt.Error, "another context", lambda: mine.fill(0, wait_for=[cl.enqueue_marker(other)])),
        (lt.Error, "CL_MEM_READ_ONLY", lambda: kernel(mine, constant)),
        (lt.Error, "cannot pin src", lambda: lt.Problem("map", 8, "f4", pins={"src": mine})),
        (TypeError, "upload host data", lambda: wrap(np.zeros(4))),
        (TypeError, "pass queue=", lambda: wrap(array.with_queue(None))),
        (TypeError, "shape= and dtype=", lambda: wrap(array.data, queue=queue)),
        (TypeError, r"Array.wrap\(\)", lambda: kernel(array, mine)),
        (TypeError, "pyopencl.Event", lambda: mine.fill(0, wait_for=[3])),
        (ValueError, "no memory", lambda: wrap(array[:0])),
    ]:
        with pytest.raises(error, match=words):
            mistake()


def is_complete(event):
    return event.command_execution_status == cl.command_execution_status.COMPLETE


@pytest.mark.parametrize("out_of_order", [False, True])
def test_commands_wait_for_their_events_and_keep_order_across_queues(queue, kernel, out_of_order):
    properties = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE * out_of_order
    first, second = (cl.CommandQueue(queue.context, properties=properties) for _ in "ab")
    host, out, gate = np.zeros((8, 32), "f4"), np.zeros((8, 64), "f4"), cl.UserEvent(queue.context)
    src, dst, last = (lt.Array.custom(first, host.shape, "f4", PLANAR) for _ in "abc")
    src.enqueue_upload(host, wait_for=[gate])
    launched = kernel(src, dst, queue=second)
    src.fill(0)
    done = last.copy_from(dst, queue=queue).enqueue_download(out[:, ::-2])
    host[...] = random(host.shape)
    assert not is_complete(launched)
    gate.set_status(cl.command_execution_status.COMPLETE)
    done.wait()
    np.testing.assert_array_equal(out[:, ::-2], slope(host))


def test_pyopencl_waits_for_a_launch_and_a_blocking_transfer_for_its_events(queue, kernel):
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    src, dst = cla.to_device(other, random((8, 32))), cla.zeros(other, (8, 32), "f4")
    spare = lt.Array.custom(other, (8, 32), "f4").fill(1)
    launched = kernel(lt.Array.wrap(src), lt.Array.wrap(dst), wait_for=[gate])
    assert launched in dst.events
    threading.Timer(0.05, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    spare.download(wait_for=[launched])
    assert is_complete(launched)
    np.testing.assert_array_equal(dst.get(), slope(src.get()))


def test_a_scalar_may_have_an_options_name(queue):
    source = "LT_KERNEL(k, LT_OUT(dst), LT_ARG(ulong, origin)) { lt_write(dst, 0, origin >> 60); }"
    answer = lt.from_recipe(queue, lt.Problem("k", 4, "u1", source=source))
    answer.build()(dst := answer.array(), origin=2**64 - 1)
    assert list(dst.download()) == [15] * 4


@pytest.mark.parametrize(
    "array", [PLANAR, {"storage": "image", "order": "planar", "handoff": "copy"}]
)
def test_a_region_keeps_the_other_pixels(queue, array):
    recipe = {"arrays": [array] * 2, "kernels": [{"vectorWidth": 4, "workGroup": [4, 2, 1]}]}
    host, expected = random((9, 30)), np.full((9, 30), -1, "f4")
    answer = lt.from_recipe(queue, lt.Problem("slope", host.shape, "f4", source=SLOPE), recipe)
    src, dst, kernel = answer.array().upload(host), answer.array("dst").fill(-1), answer.build()
    other = cl.CommandQueue(queue.context)
    kernel(src, dst, origin=(1, 3), extents=(4, 18), queue=other)
    kernel(src, dst, origin=(7, 29))
    kernel(src, dst, extents=(0, 5))
    for part in (np.s_[1:5, 3:21], np.s_[7:, 29:]):
        expected[part] = slope(host)[part]
    np.testing.assert_array_equal(dst, expected)
    for words, region in [
        ("region", {"origin": (8, 0), "extents": (2, 1)}),
        ("1 axes", {"origin": 3}),
    ]:
        with pytest.raises(lt.Error, match=words):
            kernel(src, dst, **region)


def test_totals_of_a_region_land_in_the_programs_memory(queue):
    source = """LT_SUM_KERNEL(k, LT_IN(src), LT_MINIMUM(low), LT_SUM(sum), LT_ACCUMULATOR(bins)) {
        lt_minimum(low, 0, lt_read(src, 0));
        lt_add(sum, 0, lt_read(src, 0));
        lt_add_at(bins, 0, 1, lt_read(src, 0) + 50);
    }"""
    host, manifest = (
        random((9, 30), "i2") - 50,
        {"arrays": {"bins": {"shape": [100], "type": "u32"}}},
    )
    answer = lt.query(queue, lt.Problem("k", host.shape, "i2", source=source, manifest=manifest))
    counts = cla.to_device(queue, np.full(200, 7, "u4"))
    src, low, total = (
        lt.Array.wrap(cla.to_device(queue, host)),
        answer.array("low"),
        answer.array("sum"),
    )
    kernel = answer.build()
    kernel(src, low, total, lt.Array.wrap(counts[3:103]), origin=(2, 1))
    part = host[2:, 1:]
    assert (low.download()[0], total.download()[0]) == (part.min(), part.sum())
    assert list(counts.get()[2:104]) == [7, *np.bincount(part.ravel() + 50, minlength=100), 7]
    kernel(src, low, total, lt.Array.wrap(counts[:100]), extents=(0, 0))
    assert total.download()[0] == 0
    with pytest.raises(lt.Error, match="tight"):
        kernel(src, low, total, lt.Array.wrap(counts[::2]))


def test_vector_and_matrix_arguments(queue):
    source = """LT_KERNEL(k, LT_OUT(dst), LT_ARG(float3, v), LT_ARG(int, m[2][3])) {
        lt_write(dst, 0, m[lt_y][lt_x] * v.z + v.x);
    }"""
    answer = lt.from_recipe(queue, lt.Problem("k", (2, 3), "f4", source=source))
    dst, kernel, matrix = answer.array(), answer.build(), np.arange(6).reshape(3, 2).T
    for vector in ((1, 2, 3), np.float32([1, 2, 3]), cl.cltypes.make_float3(1, 2, 3)):
        kernel(dst.fill(0), v=vector, m=matrix)
        np.testing.assert_array_equal(dst, matrix * 3 + 1)
    with pytest.raises(lt.Error, match="v takes 3 numbers, not 4"):
        kernel(dst, v=(1, 2, 3, 4))


def test_signed_integers_reach_a_kernel_as_bits_or_as_values(queue):
    source = "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, lt_read(a, 0) / 2); }"
    host = np.int16([-4, 6])
    src, dst = (lt.Array.wrap(cla.to_device(queue, host)) for _ in "ab")
    with pytest.warns(UserWarning, match="signed=True"):
        bits = lt.Problem("k", 2, "i2", source=source)
    values = lt.Problem("k", 2, "i2", source=source, signed=True)
    for problem, expected in [(bits, [32766, 3]), (values, [-2, 3])]:
        lt.from_recipe(queue, problem).build()(src, dst)
        assert list(dst.download()) == expected


def signs_kernel(value):
    return f"LT_KERNEL(k, LT_IN(a), LT_OUT(b)) {{ lt_write(b, 0, {value}); }}"


@pytest.mark.parametrize(
    ("value", "warns"),
    [
        ("(short)lt_read(a, 0) / 2", False),
        ("(short)(as_short(lt_read_near(a, 0, 1)) * 0.5f)", False),
        ("(int)lt_read(a, 0) / 2", True),
        ("(short)lt_read(a, 0) > lt_read_near(a, 0, 1)", True),
        ("lt_read(a, 0) /* (short)lt_read(a, 0) */ / 2", True),
        ("0.5f * (short)lt_read(a, 0)", True),
        ("(short)lt_read(a, 0) * 0.5f", True),
    ],
)
def test_source_that_loses_signs_draws_a_warning_wherever_it_comes_in(queue, recwarn, value, warns):
    source = signs_kernel(value)
    lt.Problem("k", 2, "i2", source=source, signed=False)
    lt.Problem("k", 2, "i2", source=source)
    lt.Problem("map", 2, "i2").add_stage("k", source=source)
    with pytest.raises(lt.Error):
        lt.from_recipe(queue, lt.Problem("map", 2, "i2")).build(source + " int x;")
    assert [each.filename for each in recwarn if "signed=True" in str(each.message)] == (
        [__file__] * 3 * warns
    )


def test_a_name_in_an_old_manifest_does_not_bring_signs(queue):
    source = signs_kernel("lt_read(a, 0) >> border").replace("(b))", "(b), LT_ARG(int, border))")
    with pytest.warns(UserWarning, match="signed=True"):
        problem = lt.Problem("k", 2, "i2", source=source, manifest={"scalars": {"border": 8}})
    src, dst = (lt.Array.wrap(cla.to_device(queue, np.int16([-4, 600]))) for _ in "ab")
    lt.from_recipe(queue, problem).build()(src, dst)
    assert list(dst.download()) == [255, 2]
