"""Wait lists and events. Commands on one array keep their order, whichever queues they are on."""

import ctypes
import threading
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import pyopencl as cl

from ._library import call

Events: TypeAlias = Iterable[cl.Event] | cl.Event | None

# Held from reading a History until its new event is in it.
_lock = threading.RLock()

# Host memory that a transfer may still be using.
_borrowed: list[tuple[cl.Event, object]] = []


def _is_pending(event: cl.Event) -> bool:
    return bool(event.command_execution_status > cl.command_execution_status.COMPLETE)


class History:
    """The commands that last wrote an array, and those that have read it since.

    `writes` may be a PyOpenCL array's `events`, which its own operations wait for and add to.
    """

    def __init__(self, queue: cl.CommandQueue, writes: list[cl.Event] | None = None) -> None:
        self.context: int = queue.context.int_ptr
        self.writes = [] if writes is None else writes
        self._reads: list[cl.Event] = []
        self._reads_limit = 8

    def before(self, writing: bool) -> list[cl.Event]:
        """Not those that failed, which would fail every later command too."""
        events = self.writes + self._reads if writing else self.writes
        return [event for event in events if event.command_execution_status >= 0]

    def add(self, event: cl.Event, writing: bool) -> None:
        if writing:
            # Dropping the event of one of PyOpenCL's transfers would wait for it.
            held = [e for e in self.writes if isinstance(e, cl.NannyEvent) and _is_pending(e)]
            self.writes[:] = [*held, event]
            self._reads.clear()
            return
        self._reads.append(event)
        if len(self._reads) > self._reads_limit:
            self._reads = list(filter(_is_pending, self._reads))
            self._reads_limit = 8 + 2 * len(self._reads)


def check_queue(queue: object) -> cl.CommandQueue:
    if not isinstance(queue, cl.CommandQueue):
        raise TypeError(f"queue must be a pyopencl.CommandQueue, not {type(queue).__name__}")
    return queue


def event_list(wait_for: Events) -> list[cl.Event]:
    events = (
        list(wait_for) if isinstance(wait_for, Iterable) else [wait_for] * (wait_for is not None)
    )
    for event in events:
        if not isinstance(event, cl.Event):
            raise TypeError(f"wait_for takes pyopencl.Event objects, not {type(event).__name__}")
    return events


def after_queues(queue: cl.CommandQueue, others: Iterable[cl.CommandQueue]) -> list[cl.Event]:
    """A wait list for all that other queues were given, the program's own commands included."""
    distinct = {other for other in others if other is not queue and other != queue}
    return [cl.enqueue_marker(other) for other in distinct if other.context == queue.context]


def enqueue(
    name: str,
    queue: cl.CommandQueue,
    arguments: Sequence[Any],
    wait_for: Events,
    uses: Sequence[tuple[History, bool]],
    host: object = None,
) -> cl.Event:
    """Calls ltune_enqueue_NAME. `uses` tells of each array whether the command writes it."""
    pointer, waits, done = check_queue(queue).int_ptr, event_list(wait_for), ctypes.c_void_p()
    context = queue.context.int_ptr
    with _lock:
        for history, writing in uses:
            if history.context == context:  # or the library names the array that is foreign
                waits += history.before(writing)
        pointers = dict.fromkeys(event.int_ptr for event in waits)
        listed = (ctypes.c_void_p * len(pointers))(*pointers)
        call(f"enqueue_{name}", pointer, *arguments, len(listed), listed, ctypes.byref(done))
        event = cl.Event.from_int_ptr(done.value, retain=False)
        for history, writing in uses:
            history.add(event, writing)
        while _borrowed and not _is_pending(_borrowed[0][0]):
            del _borrowed[0]
        if host is not None:
            _borrowed.append((event, host))
    return event


def wait_for_earlier(history: History, writing: bool, wait_for: Events) -> None:
    """What comes before a transfer that blocks."""
    for event in event_list(wait_for) + history.before(writing):
        event.wait()
