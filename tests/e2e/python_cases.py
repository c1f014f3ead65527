"""The Python package against the real library and driver. test_python.py runs these in a process
of their own, because the library's path and a sanitizer must be set before Python starts."""

import errno
import gc
import os
import time

import layouttune as lt
import numpy as np
import pyopencl as cl
import pytest

SCALE = """LT_KERNEL(scale, LT_IN(src), LT_OUT(dst), LT_ARG(float, gain), LT_ARG(int, offset)) {
    LT_EACH_CHANNEL (src, c)
        lt_write(dst, c, lt_read(src, c) * gain + offset);
}"""
SCALARS = {"scalars": {"gain": 2, "offset": 0}}
PLANAR = {"storage": "buffer", "order": "planar", "alignBytes": 16}
FEW = {"storages": "buffer", "vector_widths": 1, "max_padding_percent": 0, "effort": "quick"}
DTYPES = ["bool", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def random(shape, dtype):
    rng = np.random.default_rng(1)
    if np.dtype(dtype).kind == "c":
        return (rng.random(shape) + 1j * rng.random(shape)).astype(dtype)
    return rng.integers(-100, 100, shape).astype(dtype)


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_comes_back(queue, dtype, channels_last):
    host = random((5, 7, 3), dtype)
    array = lt.Array.custom(queue, host.shape, dtype, channels_last=channels_last).upload(host)
    back = array.download()
    assert back.dtype == host.dtype
    np.testing.assert_array_equal(back, host)


def test_axes_are_numpys(queue):
    host = random((6, 20, 3), "f4")
    array = lt.Array.custom(queue, host.shape, "f4", PLANAR, channels_last=True).upload(host)
    layout = array.layout
    assert (layout.extents, layout.channels, layout.order) == ((6, 20), 3, "planar")
    raw = np.empty(layout.size_bytes, "u1")
    cl.enqueue_copy(queue, raw, array.memory)
    strides = (*layout.stride_bytes, layout.channel_stride_bytes)
    np.testing.assert_array_equal(np.ndarray(host.shape, "f4", raw, strides=strides), host)


VIEWS = {
    "reversed": lambda a: a[5::-1, 7::-1, 2::-1],
    "skipping": lambda a: a[::2, ::2, ::2],
    "fortran": lambda a: np.asfortranarray(a[:6, :8, :3]),
    "swapped": lambda a: a[:6, :8, :3].astype(a.dtype.newbyteorder()),
}


@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_host_strides(queue, view, dtype):
    host = view(random((12, 16, 6), dtype))
    array = lt.Array.custom(queue, host.shape, host.dtype, channels_last=True).upload(host)
    np.testing.assert_array_equal(array, host)
    out = view(np.zeros((12, 16, 6), dtype))
    assert array.download(out) is out
    np.testing.assert_array_equal(out, host)


def test_regions(queue):
    expected, patch = np.full((4, 5), 9, "f4"), random((2, 3), "f4")
    array = lt.Array.custom(queue, (4, 5), "f4").fill(9).upload(patch, origin=(1, 2))
    array.fill(-1, origin=(3, 0), extents=(1, 2))
    expected[1:3, 2:5], expected[3, :2] = patch, -1
    np.testing.assert_array_equal(array, expected)
    np.testing.assert_array_equal(array.download(origin=(2, 1)), expected[2:, 1:])

    other = lt.Array.custom(queue, (3, 4), "f4").fill(0)
    other.copy_from(array, origin=(1, 0), other_origin=(1, 2), extents=(2, 3))
    np.testing.assert_array_equal(other, np.pad(patch, ((1, 0), (0, 1))))


def test_own_kernel_with_scalars_outlives_its_answer(queue):
    host = random((5, 9), "c8")
    problem = lt.Problem("scale", host.shape, host.dtype, source=SCALE, manifest=SCALARS)
    answer = lt.from_recipe(queue, problem)
    assert list(answer.layouts) == ["src", "dst"]
    src, dst, kernel = answer.array().upload(host), answer.array("dst"), answer.build()
    del problem, answer
    gc.collect()
    kernel(src, dst).wait()
    np.testing.assert_array_equal(dst, host * 2)
    kernel.launch_one("scale", src, dst, gain=np.float32(0.5), offset=np.int8(-3))
    np.testing.assert_allclose(dst, host / 2 - 3 - 3j, rtol=1e-6)


def test_files_and_numpy_values_describe_a_workload(queue, tmp_path):
    source, manifest = tmp_path / "scale.cl", tmp_path / "scale.json"
    source.write_bytes(b"\xef\xbb\xbf// \xb5\r\n" + SCALE.encode())
    manifest.write_text('{"scalars": {"gain": 2, "offset": 1}}')
    values = {
        "scalars": {"gain": np.float32(2), "offset": np.int8(1)},
        "arrays": {"src": {"samples": np.arange(3)}},
    }
    for described in (manifest, values):
        problem = lt.Problem("scale", (5, 9), "c8", source=source, manifest=described)
        answer = lt.from_recipe(queue, problem)
        src, dst, kernel = answer.array().fill(3), answer.array("dst"), answer.build()
        kernel(src, dst)
        assert (dst.download() == 7 + 1j).all()
    with pytest.raises(TypeError, match="by position"):
        kernel(src=src, dst=dst)


def test_a_workload_asked_for_by_name_keeps_each_arrays_format_and_border(queue):
    source = """LT_KERNEL(cut, LT_IN(src), LT_IN(mask), LT_OUT(dst)) {
        lt_write(dst, 0, lt_read_near(mask, 0, 1) ? lt_read_near(src, 0, -1) : 0);
    }"""
    borders = {"src": {"border": "constant", "borderValue": 0.1}, "mask": {"border": "wrap"}}
    borders["mask"]["type"] = "u8"
    host, manifest = random((4, 8), "f4"), {"arrays": borders}
    lt.tune(queue, lt.Problem("cut", host.shape, "f4", source=source, manifest=manifest, **FEW))
    named = lt.query(queue, lt.Problem("cut", host.shape, "f4", **FEW))
    src, mask, dst = map(named.array, named.layouts)
    named.build(source)(src.upload(host), mask.upload((host > 0).astype("u1")), dst)
    before = np.pad(host, ((0, 0), (1, 0)), constant_values=0.1)[:, :-1]
    np.testing.assert_array_equal(dst, np.where(np.roll(host, -1, 1) > 0, before, 0))


def test_constraints_leave_a_named_workloads_accumulator_alone(queue):
    source = "LT_KERNEL(count, LT_IN(src), LT_ACCUMULATOR(bins)) { lt_add_at(bins, 1, 1, lt_x); }"
    asked = {"channels_last": True, "orders": "planar", **FEW}
    lt.tune(queue, lt.Problem("count", (4, 8, 2), "u1", source=source, **asked))
    named = lt.query(queue, lt.Problem("count", (4, 8, 2), "u1", **asked))
    assert (named.source, list(named.layouts)) == ("measured", ["src", "bins"])


def test_signed_integers_are_moved_and_averaged(queue):
    host = random((4, 6), "i2")
    answer = lt.query(queue, lt.Problem("transpose", host.shape, host.dtype))
    dst = answer.array("dst")
    answer.build()(answer.array().upload(host), dst)
    np.testing.assert_array_equal(dst, host.T)
    answer = lt.query(queue, lt.Problem("stencil", host.shape, host.dtype))
    answer.build()(
        answer.array().upload(np.int16([[-9, 9, 0] * 2] * 4)), dst := answer.array("dst")
    )
    assert np.abs(dst).max() < 9
    with pytest.raises(TypeError, match="as if unsigned"):
        lt.query(queue, lt.Problem("stencil", host.shape, bool)).build()


def test_mistakes_are_named(queue):
    array = lt.Array.custom(queue, (4, 5), "f4")
    for error, words, mistake in [
        (TypeError, "S3 is not supported", lambda: lt.Problem("map", 4, "S3")),
        (ValueError, "unknown order 'soa'", lambda: lt.Problem("map", 4, "u1", orders="soa")),
        (ValueError, "-4 must be from 0", lambda: lt.Problem("map", -4, "u1")),
        (lt.Error, "1 to 4 extents", lambda: lt.Problem("map", (2,) * 5, "u1")),
        (lt.Error, "mine.cl:2: ", lambda: lt.Problem("mine", 4, "u1", source="\nint x;")),
        (ValueError, "pathlib.Path", lambda: lt.Problem("mine", 4, "u1", source="mine.cl")),
        (TypeError, "CommandQueue", lambda: lt.query(queue.context, lt.Problem("map", 4, "u1"))),
        (TypeError, "float64", lambda: array.upload(np.zeros((4, 5)))),
        (ValueError, r"\(5, 4\)", lambda: array.upload(np.zeros((5, 4), "f4"))),
        (ValueError, "one entry", lambda: array.fill(0, origin=(1,))),
        (ValueError, "read-only", lambda: array.download(np.broadcast_to(np.float32(0), (4, 5)))),
        (lt.Error, "region", lambda: array.download(origin=(3, 3), extents=(2, 2))),
    ]:
        with pytest.raises(error, match=words):
            mistake()


def test_without_a_daemon(queue, monkeypatch):
    monkeypatch.setenv("LAYOUTTUNE_SOCKET", os.environ["LAYOUTTUNE_SOCKET"] + ".absent")
    problem = lt.Problem("map", (8, 8), "f4")
    answer = lt.query(queue, problem)
    assert (answer.source, answer.time_ns, answer.break_even_passes) == ("default", None, None)
    assert "not submitted" in lt.submit(queue, problem).note
    with pytest.raises(lt.Error, match="start layouttuned") as raised:
        lt.tune(queue, problem)
    assert raised.value.errno == errno.ECONNREFUSED


def test_submit_then_query_by_name_then_tune_a_pipeline(queue):
    host = random((16, 64), "f4")
    problem = lt.Problem("scale", host.shape, "f4", source=SCALE, manifest=SCALARS, **FEW)
    assert lt.submit(queue, problem).source == "default"
    deadline = time.monotonic() + 100
    while (answer := lt.query(queue, problem)).source != "measured":
        assert time.monotonic() < deadline, answer.note
        time.sleep(0.05)
    assert answer.time_ns > 0

    named = lt.query(queue, lt.Problem("scale", host.shape, "f4", **FEW))
    assert (named.source, named.layouts) == ("measured", answer.layouts)
    assert (named.recipe, named.build_options) == (answer.recipe, answer.build_options)
    dst = named.array("dst")
    named.build(SCALE)(named.array().upload(host), dst, gain=3, offset=1)
    np.testing.assert_array_equal(dst, host * 3 + 1)

    first, second = lt.tune(queue, problem.add_stage("map", weight=3)).stages
    assert (first.source, second.source) == ("measured", "measured")
    assert first.layout == second.layout
    assert second.time_ns > 0
