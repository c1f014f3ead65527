"""A problem's arrays and kernels, made through the public library as an application would."""

import contextlib
import ctypes
import functools
import json
import math
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from . import REPO, BenchError, opencl
from .problem import Problem
from .timing import Contender, at_groups

TYPES = {"u8": "u1", "u16": "u2", "u32": "u4", "f16": "f2", "f32": "f4", "f64": "f8"}
POISON = 0x5A
RUN_VECTORS = 1040
PIECE_BYTES = 2 * RUN_VECTORS * 64


class Library:
    def __init__(self, path: Path) -> None:
        self.dll = ctypes.CDLL(str(path))

    def get(self, name: str, returns: Any, *arguments: object) -> Any:
        function = getattr(self.dll, f"ltune_{name}")
        function.restype = returns
        return function(*arguments)

    def call(self, name: str, *arguments: object) -> None:
        if self.get(name, ctypes.c_int, *arguments) < 0:
            raise BenchError(f"ltune_{name}: {self.get('error', c_char_p).decode()}")

    def new(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle


class Array:
    def __init__(self, library: Library, handle: c_void_p) -> None:
        self.library, self.handle = library, handle
        self.memory = c_void_p(library.get("array_memory", c_void_p, handle))
        layout = c_void_p(library.get("array_layout", c_void_p, handle))
        axes = range(library.get("layout_rank", ctypes.c_uint, layout))
        self.shape = [library.get("layout_extent", c_uint64, layout, i) for i in axes]
        self.strides = [library.get("layout_stride_bytes", c_uint64, layout, i) for i in axes]
        self.channel_stride = library.get("layout_channel_stride_bytes", c_uint64, layout)
        self.channels = library.get("layout_channels", ctypes.c_uint, layout)
        self.dtype = np.dtype([*TYPES.values()][library.get("layout_type", ctypes.c_int, layout)])
        self.host_shape = (*reversed(self.shape), self.channels)
        self.packed_bytes = math.prod(self.host_shape) * self.dtype.itemsize

    def upload(self, host: np.ndarray) -> None:
        self.library.call("array_upload", self.handle, c_void_p(host.ctypes.data))

    def download(self) -> np.ndarray:
        host = np.empty(self.host_shape, self.dtype)
        self.library.call("array_download", self.handle, c_void_p(host.ctypes.data))
        return host

    def poison(self) -> None:
        self.upload(np.full(self.host_shape, POISON, self.dtype))


def random_like(array: Array, seed: int) -> np.ndarray:
    """A block of prime length, repeated: quick to make, and never in step with rows."""
    generator, count = np.random.default_rng(seed), math.prod(array.host_shape)
    length = min(count, 1_000_003)
    if array.dtype.kind == "f":
        block = generator.uniform(0.25, 1, length).astype(array.dtype)
    else:
        block = generator.integers(0, 256, length).astype(array.dtype)
    return np.tile(block, -(-count // length))[:count].reshape(array.host_shape)


class Setup(contextlib.ExitStack):
    """Contenders with the same layout share arrays, so that luck in placement favours neither.

    Arrays whose name starts with "src" get random data, and those with "mid" are never compared.
    """

    def __init__(self, library: Library, queue: opencl.Queue, problem: Problem) -> None:
        super().__init__()
        self.library, self.queue, self.problem = library, queue, problem
        self.inputs: dict[str, np.ndarray] = {}
        self.shared: dict[str, Array] = {}
        shape = (c_uint64 * len(problem.shape))(*problem.shape)
        pixel = (list(TYPES).index(problem.type), problem.channels)
        self.handle = self._own(
            "problem", "new", problem.pattern.encode(), *pixel, len(shape), shape
        )
        if workload := problem.workload():
            manifest = workload["manifest"].encode() if "manifest" in workload else None
            library.call("problem_set_source", self.handle, workload["source"].encode(), manifest)

    def _own(self, kind: str, verb: str, *arguments: object) -> c_void_p:
        handle = self.library.new(f"{kind}_{verb}", *arguments)
        self.callback(self.library.get, f"{kind}_free", None, handle)
        return handle

    def _answer(self, recipe: dict | None) -> c_void_p:
        text = json.dumps(recipe).encode() if recipe else None
        return self._own("answer", "new", self.handle, self.queue.device, text)

    def _recipe(self, answer: c_void_p) -> dict:
        return dict(json.loads(self.library.get("answer_recipe", c_char_p, answer)))

    def plain_recipe(self) -> dict:
        return self._recipe(self._answer(None))

    def arrays(self, recipe: dict | None = None) -> dict[str, Array]:
        """The workload's arrays by name, in plain's layout without a recipe."""
        answer, arrays = self._answer(recipe), {}
        for index, part in enumerate(self._recipe(answer)["arrays"]):
            name = self.library.get("answer_array_name", c_char_p, answer, index).decode()
            key = json.dumps([name, part], sort_keys=True)
            if key not in self.shared:
                handle = self._own("array", "new", self.queue.handle, answer, name.encode())
                self.shared[key] = array = Array(self.library, handle)
                if name.startswith("src"):
                    if name not in self.inputs:
                        self.inputs[name] = random_like(array, seed=index)
                    array.upload(self.inputs[name])
            arrays[name] = self.shared[key]
        return arrays

    def launcher(self, recipe: dict) -> Callable[[object], None]:
        """It enqueues one pass, and takes where to put its event, or None."""
        arrays = self.arrays(recipe)
        kernel = self._own("kernel", "build", self.queue.handle, self._answer(recipe), None)
        handles = (c_void_p * len(arrays))(*(array.handle for array in arrays.values()))
        return functools.partial(self.library.call, "kernel_launch", kernel, handles, len(handles))

    def contender(self, name: str, recipe: dict) -> Contender:
        launch = self.launcher(recipe)

        def enqueue() -> c_void_p:
            launch(byref(event := c_void_p()))
            return event

        copies = sum(part.get("handoff") == "copy" for part in recipe["arrays"])
        commands = len(recipe["kernels"]) + copies + (self.problem.pattern == "reduce")
        return Contender(name, enqueue, outputs_of(self.arrays(recipe)), commands)

    def ceilings(self, traffic_bytes: int) -> list[Contender]:
        """A device copy of as many bytes, and on a CPU the tuner's own two ways to move them."""
        written = sum(a.packed_bytes for n, a in self.arrays().items() if not n.startswith("src"))
        read, size = traffic_bytes - written, max(traffic_bytes - written, written)
        source, target = self.queue.buffer(size), self.queue.buffer(size)
        for buffer in (source, target):
            self.callback(opencl.call, "clReleaseMemObject", buffer)
        # Pages that were never written would all be one page of zeroes.
        fill = (b"\1", c_size_t(1), c_size_t(0), c_size_t(size))
        opencl.call("clEnqueueFillBuffer", self.queue.handle, source, *fill, 0, None, None)
        copies = [Contender("copy", lambda: self.queue.copy(source, target, traffic_bytes // 2))]
        if self.queue.is_cpu and size >= PIECE_BYTES:
            program = self.queue.compile((REPO / "tuner/measure/ceiling.cl").read_text())
            counts = [RUN_VECTORS * part // size for part in (read, written)]
            for past_cache in (0, 1):
                arguments = [target, source, *counts, past_cache]
                kernel = opencl.Kernel(
                    self.queue, program, "stream", arguments, [size // PIECE_BYTES]
                )
                copies += at_groups("stream", kernel, [(1,)], ())
        return copies


def outputs_of(arrays: dict[str, Array]) -> list[Array]:
    return [array for name, array in arrays.items() if not name.startswith(("src", "mid"))]
