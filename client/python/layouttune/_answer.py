import json
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyopencl as cl

from ._array import Array
from ._bundle import provide_daemon
from ._kernel import Kernel
from ._layout import Layout, read_layout
from ._library import (
    Defines,
    Folders,
    Handle,
    Json,
    Text,
    call,
    json_text,
    source_arguments,
    until_null,
)
from ._problem import Problem

_SOURCES = ("measured", "estimated", "stale", "default")
_NEVER = 2**64 - 1

# The built-in patterns that do no arithmetic, so that signed integers come through unchanged.
_BIT_MOVERS = ("channel", "transpose", "gather")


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
            for name in until_null(lambda index: call("answer_array_name", pointer, index))
        }
        self.time_ns: int | None = call("answer_time_ns", pointer) or None
        self.plain_ns: int | None = call("answer_plain_ns", pointer) or None
        self.baseline_ns: int | None = call("answer_baseline_ns", pointer) or None
        self.conversion_ns: int | None = (
            call("answer_conversion_ns", pointer) if self.time_ns else None
        )
        passes = call("answer_break_even_passes", pointer)
        self.break_even_passes: int | None = None if passes == _NEVER else passes

    @property
    def stages(self) -> list["Answer"]:
        """An answer for each workload of the pipeline."""
        count = len(list(until_null(lambda index: call("answer_stage", self._handle, index))))
        return [Answer(self._queue, self._problem, self._handle, stage) for stage in range(count)]

    def array(self, name: str | None = None) -> Array:
        """Allocates the workload's array of that name, or its first input."""
        handle = Handle("array_new", self._queue.int_ptr, self._pointer, name, free="array_free")
        return Array(handle, self._problem._pixel, self._queue)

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
        pattern, own_source, manifest = self._problem._stages[self._stage]
        self._problem._check_signs(source, manifest)
        pixel = self._problem._pixel
        if source is None and not own_source and pattern not in _BIT_MOVERS:
            if pixel.dtype.kind == "b":
                raise TypeError(f"{pattern} would compute on bool as if unsigned; pass your source")
            if pixel.as_bits:
                described = (pattern, self._problem._shape, pixel.dtype)
                signed = Problem(*described, channels_last=bool(pixel.shape), signed=True)
                return from_recipe(self._queue, signed, self.recipe).build()
        arguments = (
            self._queue.int_ptr,
            self._pointer,
            *source_arguments(source, include_dirs, defines),
        )
        return Kernel(Handle("kernel_build_with", *arguments, free="kernel_free"), self._queue)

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
