import ctypes
import threading
from typing import Any

import numpy as np
import pyopencl as cl

from ._array import Array
from ._commands import after_queues, enqueue
from ._library import Handle, axes, call, until_null
from ._pixel import ELEMENTS, Shape, as_shape, vector_fields

_OPTIONS = ("wait_for", "queue", "origin", "extents")


class _Launch(ctypes.Structure):
    """ltune_launch"""

    _fields_ = (
        ("arrays", ctypes.POINTER(ctypes.c_void_p)),
        ("n_arrays", ctypes.c_uint),
        ("name", ctypes.c_char_p),
        ("scalars", ctypes.c_void_p),
        ("n_scalars", ctypes.c_uint),
        ("origin", ctypes.POINTER(ctypes.c_uint64)),
        ("extent", ctypes.POINTER(ctypes.c_uint64)),
        ("region_rank", ctypes.c_uint),
    )


def _numbers(name: str, value: Any) -> np.ndarray[Any, Any]:
    """A scalar's value as 64-bit numbers, in C order."""
    if isinstance(value, Array):
        raise TypeError(f"{name}: a kernel takes its arrays by position, and scalars by keyword")
    numbers = np.asarray(value)
    if fields := vector_fields(numbers.dtype):
        numbers = np.stack([numbers[field] for field in fields], axis=-1)
    elif numbers.dtype.kind == "c":
        numbers = np.stack([numbers.real, numbers.imag], axis=-1)
    wide = {"u": "u8", "i": "i8", "b": "i8"}.get(numbers.dtype.kind, "f8")
    if value is None:
        raise TypeError(f"{name} takes numbers, not None")
    return np.ascontiguousarray(numbers, wide)


class Kernel:
    """A workload's kernels, compiled for an answer. Keywords set LT_ARG scalars, and stay set.

    Unless a scalar has its name, `wait_for` is events to start after, `queue` is any queue of the
    context, and `origin` and `extents` are a region of the domain to run over.
    Threads may share a kernel: each call sets its scalars and launches in one step.
    """

    def __init__(self, handle: Handle, queue: cl.CommandQueue) -> None:
        self._handle, self._queue = handle, queue
        self._lock = threading.Lock()
        scalars = set(until_null(lambda index: call("kernel_scalar_name", handle, index)))
        self._options = [option for option in _OPTIONS if option not in scalars]
        self._parameters: dict[str | None, list[tuple[int, bool]]] = {}

    def __call__(self, /, *arrays: Array, **keywords: Any) -> cl.Event:
        """Enqueues one pass. The arrays stand in order of first appearance in the source."""
        return self._launch(None, arrays, keywords)

    def launch_one(self, name: str, /, *arrays: Array, **keywords: Any) -> cl.Event:
        """Enqueues the one kernel of that name, with the arrays of its own parameters."""
        return self._launch(name, arrays, keywords)

    def _describe(self, name: str | None, count: int) -> list[tuple[int, bool]]:
        """Each array's element type, and whether it is written."""
        if name not in self._parameters or len(self._parameters[name]) != count:
            types, written = (ctypes.c_uint * count)(), (ctypes.c_int * count)()
            call("kernel_arrays", self._handle, name, count, types, written)
            self._parameters[name] = list(zip(types, map(bool, written), strict=True))
        return self._parameters[name]

    def _launch(
        self, name: str | None, arrays: tuple[Array, ...], scalars: dict[str, Any]
    ) -> cl.Event:
        options = {key: scalars.pop(key) for key in self._options if key in scalars}
        values = {key: _numbers(key, value) for key, value in scalars.items()}
        if not all(isinstance(array, Array) for array in arrays):
            raise TypeError(
                "a kernel takes arrays from Answer.array() or Array.wrap() by position, "
                "and scalars by keyword"
            )
        taken = list(zip(arrays, self._describe(name, len(arrays)), strict=True))
        handles = [array._as_type(element)._as_parameter_ for array, (element, _) in taken]
        listed = (ctypes.c_void_p * len(handles))(*handles)
        region = _region(options.get("origin"), options.get("extents"))
        which = None if name is None else name.encode()
        launch = _Launch(listed, len(listed), which, None, 0, *region)

        queue, waits = options.get("queue"), options.get("wait_for")
        if queue is None:
            queue = self._queue
            waits = after_queues(queue, (a.queue for a in arrays)) if waits is None else waits
        uses = [(array._history, written) for array, (_, written) in taken]
        with self._lock:
            for key, numbers in values.items():
                element = ELEMENTS.index(numbers.dtype.str[1:])
                call(
                    "kernel_set_values",
                    self._handle,
                    key,
                    element,
                    numbers.ctypes.data,
                    numbers.size,
                )
            return enqueue("kernel", queue, (self._handle, ctypes.byref(launch)), waits, uses)


def _region(origin: Shape | None, extents: Shape | None) -> tuple[Any, Any, int]:
    first, size = (None if part is None else axes(as_shape(part)) for part in (origin, extents))
    ranks = {len(part) for part in (first, size) if part is not None}
    if len(ranks) > 1:
        raise ValueError(f"the origin {origin} and the extents {extents} differ in length")
    return first, size, max(ranks, default=0)
