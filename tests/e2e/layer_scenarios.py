"""Small programs that check their own results: layer_scenarios.py FUNCTION [ARGUMENT...]"""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore")
ADD = "kernel void NAME(global uint *io, uint k) { io[get_global_id(0)] += k * get_global_id(0); }"


def queue_new():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


class Numbers:
    """A buffer, and what it should hold."""

    def __init__(self, queue, count=256):
        self.queue, self.expected = queue, np.arange(count, dtype=np.uint32)
        self.buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=self.expected)

    def add(self, kernel, k=1):
        self.expected += k * np.arange(len(self.expected), dtype=np.uint32)
        kernel.set_arg(0, self.buffer)
        kernel.set_arg(1, np.uint32(k))
        return cl.enqueue_nd_range_kernel(self.queue, kernel, self.expected.shape, None)

    def write(self, count):
        self.expected[:count] = 7
        cl.enqueue_copy(self.queue, self.buffer, self.expected[:count])

    def check(self):
        found = np.empty_like(self.expected)
        cl.enqueue_copy(self.queue, found, self.buffer)
        assert (found == self.expected).all()


def built(queue, name="add"):
    return cl.Program(queue.context, ADD.replace("NAME", name)).build()


def use(queue, program):
    numbers = Numbers(queue)
    numbers.add(program.all_kernels()[0])
    numbers.check()


def save_binary(name, path):
    Path(path).write_bytes(built(queue_new(), name).binaries[0])


def load_binary(path):
    queue = queue_new()
    binaries = [Path(path).read_bytes()]
    use(queue, cl.Program(queue.context, [queue.device], binaries).build())


def origins():
    """One kernel for each way to make a program. The binaries are loaded by children."""
    queue = queue_new()
    Path("body.h").write_text(ADD.replace("NAME", "included"))
    use(queue, cl.Program(queue.context, '#include "body.h"').build(["-I", "."]))

    header = cl._cl._Program(queue.context, ADD.replace("NAME", "linked"))
    part = cl._cl._Program(queue.context, '#include "embedded.h"')
    part.compile(b"", [queue.device], [("embedded.h", header)])
    use(queue, cl._cl._Program.link(queue.context, [part], b"", [queue.device]))

    if not Path("seen.bin").exists():
        save_binary("cached", "seen.bin")
    for path in sorted(Path().glob("*.bin")):
        subprocess.run([sys.executable, __file__, "load_binary", path], check=True)


def habits():
    """Threads, a scalar that varies, transfers, and memory that the layer cannot follow."""
    queue = queue_new()
    program, numbers = built(queue), Numbers(queue)
    event = numbers.add(program.add)
    numbers.write(256)
    numbers.write(8)
    numbers.check()
    assert queue.properties == 0
    with contextlib.suppress(cl.RuntimeError):
        sys.exit(f"an event without profiling ended at {event.profile.end}")

    def work(k):
        kernel, own = cl.Kernel(program, "add"), Numbers(cl.CommandQueue(queue.context))
        for _ in range(10):
            own.add(kernel, k)
        own.check()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    numbers.buffer.get_sub_region(0, 128)
    shared = cl.csvm_empty(queue.context, 256, np.uint32)
    program.add(queue, (256,), None, cl.SVM(shared), np.uint32(1)).wait()


def launches(*words):
    """One launch for each word COUNT:K, with COUNT:K:touch to use the buffer after it."""
    queue = queue_new()
    kernel, by_count = built(queue).add, {}
    for word in words:
        count, k, *touch = word.split(":")
        numbers = by_count[count] = by_count.get(count) or Numbers(queue, int(count))
        numbers.add(kernel, int(k))
        if touch:
            numbers.write(1)
    for numbers in by_count.values():
        numbers.check()


def rows(side, steps):
    """A square of that side, which the kernel is told."""
    source = """kernel void rows(global uint *io, int n) {
        int at = get_global_id(0) * n + get_global_id(1);
        io[at] += at;
    }"""
    queue, side = queue_new(), int(side)
    kernel, numbers = cl.Program(queue.context, source).build().rows, Numbers(queue, side * side)
    for _ in range(int(steps)):
        kernel(queue, (side, side), None, numbers.buffer, np.int32(side))
    numbers.expected *= 1 + int(steps)
    numbers.check()


def from_callbacks(count, steps):
    """Each launch is made in the driver's callback for the one before."""
    queue, done, events = queue_new(), threading.Event(), []
    kernel, numbers = built(queue).add, Numbers(queue, int(count))

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
    def step(*_):
        if len(events) == int(steps):
            return done.set()
        events.append(numbers.add(kernel, 2))
        event = ctypes.c_void_p(events[-1].int_ptr)
        ctypes.CDLL("libOpenCL.so.1").clSetEventCallback(event, 0, step, None)
        return queue.flush()

    step(None, 0, None)
    signal.alarm(30)
    done.wait()
    numbers.check()


def count_children(*words):
    """Prints how much its child processes did meanwhile, in page faults."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    launches(*words)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before)


def reference_counts(*expected):
    """Prints them, and with `expected` waits for those."""
    queue = queue_new()
    kernel, numbers = built(queue).add, Numbers(queue)
    objects = queue.context, queue, numbers.buffer, kernel
    numbers.add(kernel)
    numbers.check()
    # PoCL lets go of a command's objects a moment after it has ended.
    for _ in range(50):
        time.sleep(0.3)
        counts = tuple(str(each.reference_count) for each in objects)
        if expected in ((), counts):
            break
    numbers.add(kernel)
    numbers.check()
    print(*counts)


def between_launches(act):
    queue = queue_new()
    kernel, numbers = built(queue).add, Numbers(queue)
    numbers.add(kernel)
    kept = act(queue)
    numbers.add(kernel)
    numbers.check()
    return kept


def allocate_later(count):
    between_launches(lambda queue: Numbers(queue, int(count))).check()


def command_buffers():
    """Gets a call by name through which commands would pass the layer by."""
    find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    platform = ctypes.c_void_p(cl.get_platforms()[0].int_ptr)
    assert between_launches(lambda _: find(platform, b"clCommandCopyBufferKHR"))


def without_layers(*words):
    """Does what the CUDA toolkit's loader does: it knows drivers, and no layers."""
    del os.environ["OPENCL_LAYERS"]
    drivers_first(*words)


def drivers_first(*words):
    """Does what Khronos' loader does: it takes the library as a driver, and then as a layer."""
    for path in os.environ.pop("OCL_ICD_FILENAMES").split(":"):
        find = ctypes.CDLL(path).clGetExtensionFunctionAddress
        find.restype = ctypes.c_void_p
        kind = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_void_p, ctypes.c_void_p)
        count = ctypes.c_uint(9)
        kind(find(b"clIcdGetPlatformIDsKHR"))(0, None, ctypes.byref(count))
        assert count.value == 0
    launches(*words)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
