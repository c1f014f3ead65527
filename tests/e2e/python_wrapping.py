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
