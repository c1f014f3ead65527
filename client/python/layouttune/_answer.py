import ctypes
import itertools
import json
import numbers
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyopencl as cl

from ._array import Array, Layout, read_layout
from ._bundle import provide_daemon
from ._library import Defines, Folders, Handle, Json, Text, call, json_text, source_arguments
from ._problem import Problem

_SOURCES = ("measured", "estimated", "stale", "default")
_NEVER = 2**64 - 1

# The built-in patterns that do no arithmetic, so that signed integers come through unchanged.
_BIT_MOVERS = ("channel", "transpose", "gather")


def _until_null(get: Callable[[int], Any]) -> Iterator[Any]:
    return itertools.takewhile(lambda value: value is not None, map(get, itertools.count()))


class Kernel:
    """A workload's kernels, compiled for an answer. Keywords set LT_ARG scalars, and stay set.

    Threads may share one: each call sets its scalars and launches in one step.
    """

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._lock = threading.Lock()

    def __call__(self, /, *arrays: Array, **scalars: float) -> cl.Event:
        """Enqueues one pass. The arrays stand in order of first appearance in the source."""
        return self._launch("kernel_launch", (), arrays, scalars)

    def launch_one(self, name: str, /, *arrays: Array, **scalars: float) -> cl.Event:
        """Enqueues the one kernel of that name, with the arrays of its own parameters."""
        return self._launch("kernel_launch_one", (name,), arrays, scalars)

    def _launch(
        self,
        function: str,
        which: tuple[str, ...],
        arrays: tuple[Array, ...],
        scalars: dict[str, Any],
    ) -> cl.Event:
        misplaced = [value for value in scalars.values() if isinstance(value, Array)]
        if misplaced or not all(isinstance(array, Array) for array in arrays):
            raise TypeError(
                "a kernel takes arrays from Answer.array() by position, and scalars by keyword"
            )
        handles = (ctypes.c_void_p * len(arrays))(*(a._handle._as_parameter_ for a in arrays))
        event = ctypes.c_void_p()
        with self._lock:
            for name, value in scalars.items():
                if isinstance(value, numbers.Integral):
                    call("kernel_set_integer", self._handle, name, value)
                else:
                    call("kernel_set_real", self._handle, name, float(value))
            call(function, self._handle, *which, handles, len(arrays), ctypes.byref(event))
        return cl.Event.from_int_ptr(event.value, retain=False)


class Answer:
    """What query(), submit(), tune() and from_recipe() return. A time that is unknown is None."""

    def __init__(
        self, queue: cl.CommandQueue, problem: Problem, handle: Handle, stage: int = 0
    ) -> None:
        self._queue, self._problem, self._handle, self._stage = queue, problem, handle, stage
        self._pointer = pointer = call("answer_stage", handle, stage)
        self.source: str = _SOURCES[call("answer_source", pointer)]
        self.note: str = call("answer_note", pointer)
        self.recipe: dict[str, Any] = json.loads(call("answer_recipe", pointer))
        self.build_options: str = call("answer_build_options", pointer)
        self.vector_width: int = call("answer_vector_width", pointer)
        self.work_group: tuple[int, ...] = tuple(
            call("answer_work_group", pointer, axis) for axis in range(3)
        )
        self.layout: Layout = read_layout(call("answer_layout", pointer, None))
        self.layouts: dict[str, Layout] = {
            name: read_layout(call("answer_layout", pointer, name))
            for name in _until_null(lambda index: call("answer_array_name", pointer, index))
        }
        self.time_ns: int | None = call("answer_time_ns", pointer) or None
        self.plain_ns: int | None = call("answer_plain_ns", pointer) or None
        self.conversion_ns: int | None = (
            call("answer_conversion_ns", pointer) if self.time_ns else None
        )
        passes = call("answer_break_even_passes", pointer)
        self.break_even_passes: int | None = None if passes == _NEVER else passes

    @property
    def stages(self) -> list["Answer"]:
        """An answer for each workload of the pipeline."""
        count = len(list(_until_null(lambda index: call("answer_stage", self._handle, index))))
        return [Answer(self._queue, self._problem, self._handle, stage) for stage in range(count)]

    def array(self, name: str | None = None) -> Array:
        """Allocates the workload's array of that name, or its first input."""
        handle = Handle("array_new", self._queue.int_ptr, self._pointer, name, free="array_free")
        return Array(handle, self._problem._pixel)

    def build(
        self,
        source: Text | None = None,
        *,
        include_dirs: Folders | None = None,
        defines: Defines | None = None,
    ) -> Kernel:
        """Compiles the problem's workload, or other source in this answer's layouts.

        Given neither `include_dirs` nor `defines`, other source gets the problem's.
        """
        pattern, own_source = self._problem._stages[self._stage]
        dtype = self._problem._pixel.dtype
        if dtype.kind in "ib" and source is None and not own_source and pattern not in _BIT_MOVERS:
            raise TypeError(f"{pattern} would compute on {dtype} as if unsigned; pass your source")
        arguments = (
            self._queue.int_ptr,
            self._pointer,
            *source_arguments(source, include_dirs, defines),
        )
        return Kernel(Handle("kernel_build_with", *arguments, free="kernel_free"))

    def __repr__(self) -> str:
        layout = f"{self.layout.order} {self.layout.storage}"
        note = f"; {self.note}" if self.note and self.source == "measured" else ""
        return f"<Answer {self.source}: {layout}, width {self.vector_width}{note}>"


def _ask(function: str, queue: cl.CommandQueue, problem: Problem, *more: Any) -> Answer:
    if not isinstance(queue, cl.CommandQueue) or not isinstance(problem, Problem):
        raise TypeError("pass a pyopencl.CommandQueue and then a layouttune.Problem")
    handle = Handle(function, problem._handle, queue.device.int_ptr, *more, free="answer_free")
    return Answer(queue, problem, handle)


def query(queue: cl.CommandQueue, problem: Problem) -> Answer:
    """Answers at once, with a default if no daemon does."""
    provide_daemon(to_tune=False)
    return _ask("query", queue, problem)


def submit(queue: cl.CommandQueue, problem: Problem) -> Answer:
    """As query(), and has the problem tuned in the background unless it is measured already."""
    provide_daemon(to_tune=True)
    return _ask("submit", queue, problem)


def tune(queue: cl.CommandQueue, problem: Problem) -> Answer:
    """Measures now, and waits. Ctrl-C cancels the job."""
    provide_daemon(to_tune=True)
    # Python runs signal handlers only between calls, so another thread makes this one.
    cancelled, cancel = os.pipe()
    with open(cancelled, "rb"), ThreadPoolExecutor(1) as thread, open(cancel, "wb", 0) as pipe:
        try:
            return thread.submit(_ask, "tune_cancellable", queue, problem, cancelled).result()
        finally:
            pipe.write(b"\0")


def from_recipe(queue: cl.CommandQueue, problem: Problem, recipe: Json | None = None) -> Answer:
    """The answer that a recipe gives, with no daemon involved. None gives the plain layout."""
    return _ask("answer_new", queue, problem, json_text(recipe))
