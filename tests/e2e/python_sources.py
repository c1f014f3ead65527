"""Source files, refusals and threads through the Python package. test_python.py runs these."""

import errno
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import layouttune as lt
import pyopencl as cl
import pytest
from harness import Client, VarlinkError, problem, wait_until

FEW = {"storages": "buffer", "vector_widths": 1, "max_padding_percent": 0, "effort": "quick"}
TAPS = b"""// 2 \xb5m
#include "taps.h"
#include <offset.h>
LT_KERNEL(taps, LT_IN(src), LT_OUT(dst)) { lt_write(dst, 0, tap(lt_read(src, 0)) + OFFSET); }
"""
SET = "LT_KERNEL(set, LT_OUT(dst), LT_ARG(int, value)) { lt_write(dst, 0, value); }"


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture
def taps(tmp_path):
    (tmp_path / "my include").mkdir()
    (tmp_path / "my include/offset.h").write_text("#define OFFSET 5")
    (tmp_path / "taps.h").write_text("float tap(float v) { return v * GAIN; }")
    (tmp_path / "taps.cl").write_bytes(TAPS)
    return tmp_path / "taps.cl"


def taps_problem(taps, gain=2):
    options = {"include_dirs": taps.parent / "my include", "defines": {"GAIN": gain}}
    return lt.Problem("taps", (4, 8), "f4", source=taps, **options, **FEW)


def test_a_compile_error_names_the_included_file(queue, taps):
    (taps.parent / "taps.h").write_text("\nfloat tap(float v) { return w; }")
    with pytest.raises(lt.Error, match=r"taps\.h:2:"):
        lt.from_recipe(queue, taps_problem(taps)).build()


def test_a_compile_error_after_an_include_names_the_source(queue, taps):
    taps.write_bytes(TAPS.replace(b"OFFSET)", b"w)"))
    with pytest.raises(lt.Error, match=r"taps\.cl:4:"):
        lt.from_recipe(queue, taps_problem(taps)).build()


def test_every_way_in_refuses_what_depends_on_the_layout(queue):
    source = "LT_KERNEL(k, LT_OUT(dst)) {\n lt_write(dst, 0, get_global_id(0)); }"
    words = r"\.cl:2: get_global_id .* use lt_x"
    plain = lt.Problem("map", (4, 8), "f4")
    for way in (
        lambda: lt.Problem("k", (4, 8), "f4", source=source),
        lambda: plain.add_stage("k", source=source),
        lambda: lt.from_recipe(queue, plain).build(source),
    ):
        with pytest.raises(lt.Error, match=words) as raised:
            way()
        assert raised.value.errno == errno.ENOEXEC
    text = {"name": "k", "source": source, "sourceFile": "k.cl"}
    with (
        Client(os.environ["LAYOUTTUNE_SOCKET"]) as client,
        pytest.raises(VarlinkError, match=words),
    ):
        client.call("Tune", problem=problem(pattern="k"), workloads=[text])


def test_a_total_that_can_wrap_is_noted_once(queue):
    large, small = (lt.Problem("reduce", (n, n), "u2") for n in (300, 30))
    for ask in (lt.query, lt.from_recipe):
        assert ask(queue, large).note.count("can wrap") == 1
        assert "can wrap" not in ask(queue, small).note
    asked = problem(pattern="reduce", elementType="u16", shape=[300, 300])
    with Client(os.environ["LAYOUTTUNE_SOCKET"]) as client:
        assert "can wrap" in client.call("Query", problem=asked)["note"]


def test_threads_launch_with_their_own_scalars(queue):
    answer = lt.from_recipe(queue, lt.Problem("set", 4, "u4", source=SET))
    kernel = answer.build()

    def launch_many(value):
        arrays = [answer.array("dst") for _ in range(150)]
        for array in arrays:
            kernel(array, value=value)
        return {int(array.download()[0]) for array in arrays}

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(launch_many, range(4))) == [{0}, {1}, {2}, {3}]


def test_ctrl_c_cancels_tuning(queue):
    with Client(os.environ["LAYOUTTUNE_SOCKET"]) as client:

        def jobs():
            return client.call("GetStatus")["jobs"]

        def interrupt():
            wait_until(jobs)
            os.kill(os.getpid(), signal.SIGINT)

        long = lt.Problem("stencil", (512, 512, 3), "u1", channels_last=True, effort="exhaustive")
        thread = threading.Thread(target=interrupt)
        thread.start()
        with pytest.raises(KeyboardInterrupt):
            lt.tune(queue, long)
        thread.join()
        wait_until(lambda: not jobs())
    assert lt.query(queue, long).source == "default"
