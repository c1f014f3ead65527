import ctypes
import threading
from typing import Any

import numpy as np
import pyopencl as cl

from ._array import Array
from ._commands import Queue, enqueue
from ._library import Handle, axes, call, call_unchecked, until_null
from ._pixel import ELEMENTS, Shape, as_shape, vector_fields

_OPTIONS = ("wait_for", "queue", "origin", "extents")
_LAUNCHES_KEPT = 64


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
        self._handle, self._queue = handle, Queue(queue)
        self._lock = threading.Lock()
        scalars = set(until_null(lambda index: call("kernel_scalar_name", handle, index)))
        self._options = [option for option in _OPTIONS if option not in scalars]
        self._prepared: dict[tuple[Any, ...], tuple[_Launch, list[bool]]] = {}

    def __call__(self, /, *arrays: Array, **keywords: Any) -> cl.Event:
        """Enqueues one pass. The arrays stand in order of first appearance in the source."""
        return self._launch(None, arrays, keywords)

    def launch_one(self, name: str, /, *arrays: Array, **keywords: Any) -> cl.Event:
        """Enqueues the one kernel of that name, with the arrays of its own parameters."""
        return self._launch(name, arrays, keywords)

    def _prepare(self, name: str | None, arrays: tuple[Array, ...]) -> tuple[_Launch, list[bool]]:
        """The launch, and whether it writes each array. Neither keeps an array alive."""
        for array in arrays:
            if not isinstance(array, Array):
                raise TypeError(
                    "a kernel takes arrays from Answer.array() or Array.wrap() by position, "
                    "and scalars by keyword"
                )
        key = (name, *[array._serial for array in arrays])
        if prepared := self._prepared.get(key):
            return prepared
        count = len(arrays)
        types, written = (ctypes.c_uint * count)(), (ctypes.c_int * count)()
        call("kernel_arrays", self._handle, name, count, types, written)
        handles = [a._as_type(t)._as_parameter_ for a, t in zip(arrays, types, strict=True)]
        which = name.encode() if isinstance(name, str) else name
        if len(self._prepared) >= _LAUNCHES_KEPT:
            self._prepared.clear()
        launch = _Launch((ctypes.c_void_p * count)(*handles), count, which)
        self._prepared[key] = prepared = launch, list(map(bool, written))
        return prepared

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, float) or (type(value) is int and abs(value) < 2**53):
            call_unchecked("kernel_set_real", self._handle, name.encode(), value)
            return
        numbers = _numbers(name, value)
        element = ELEMENTS.index(numbers.dtype.str[1:])
        call("kernel_set_values", self._handle, name, element, numbers.ctypes.data, numbers.size)

    def _launch(
        self, name: str | None, arrays: tuple[Array, ...], scalars: dict[str, Any]
    ) -> cl.Event:
        options = (
            {key: scalars.pop(key) for key in self._options if key in scalars} if scalars else {}
        )
        queue, waits = self._queue.unless(options.get("queue")), options.get("wait_for")
        with self._lock:
            for key, value in scalars.items():
                self._set(key, value)
            launch, written = self._prepare(name, arrays)
            if "origin" in options or "extents" in options:
                region = _region(options.get("origin"), options.get("extents"))
                launch = _Launch(launch.arrays, launch.n_arrays, launch.name, None, 0, *region)
            others = [a._queue for a in arrays if a._queue.pointer != queue.pointer]
            if others and waits is None and options.get("queue") is None:
                waits = queue.after(others)
            uses = [(a._history, w) for a, w in zip(arrays, written, strict=True)]
            arguments = (self._handle, ctypes.byref(launch))
            return enqueue("enqueue_kernel", queue, arguments, waits, uses)


def _region(origin: Shape | None, extents: Shape | None) -> tuple[Any, Any, int]:
    first, size = (None if part is None else axes(as_shape(part)) for part in (origin, extents))
    ranks = {len(part) for part in (first, size) if part is not None}
    if len(ranks) > 1:
        raise ValueError(f"the origin {origin} and the extents {extents} differ in length")
    return first, size, max(ranks, default=0)
