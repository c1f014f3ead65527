"""Wait lists and events. Commands on one array keep their order, whichever queues they are on."""

import ctypes
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import pyopencl as cl

from ._library import call_unchecked

Events: TypeAlias = Iterable[cl.Event] | cl.Event | None

_OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE

# Held from reading a History until its new event is in it.
_lock = threading.RLock()

# Host memory that a transfer may still be using.
_borrowed: deque[tuple[cl.Event, object]] = deque()


def _is_pending(event: cl.Event) -> bool:
    return bool(event.command_execution_status > cl.command_execution_status.COMPLETE)


class Queue:
    """A queue, with what would be slow to ask at every command."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        if not isinstance(queue, cl.CommandQueue):
            raise TypeError(f"queue must be a pyopencl.CommandQueue, not {type(queue).__name__}")
        self.queue = queue
        self.pointer: int = queue.int_ptr
        self.context: int = queue.context.int_ptr
        self.in_order = not queue.properties & _OUT_OF_ORDER

    def unless(self, other: cl.CommandQueue | None) -> "Queue":
        return self if other is None or other is self.queue else Queue(other)

    def after(self, others: Iterable["Queue"]) -> list[cl.Event]:
        """A wait list for all that other queues were given, the program's own commands included."""
        distinct = {q.pointer: q for q in others if q.pointer != self.pointer}
        return [cl.enqueue_marker(q.queue) for q in distinct.values() if q.context == self.context]


class History:
    """The commands that last wrote an array, and those that have read it since.

    `writes` may be a PyOpenCL array's `events`, which its own operations wait for and add to.
    """

    def __init__(self, queue: Queue, writes: list[cl.Event] | None = None) -> None:
        self.writes = [] if writes is None else writes
        self._context = queue.context
        self._reads: list[cl.Event] = []
        self._reads_limit = 8
        # An in-order queue that is past all of them, for as long as `writes` stays as it was.
        self._ahead, self._writes_then = 0, self.writes[:]

    def before(self, queue: Queue, writing: bool) -> list[cl.Event]:
        """Not those that failed, which would fail every later command too."""
        settled = self._ahead == queue.pointer and self.writes == self._writes_then
        if settled or queue.context != self._context:  # then the library names the array
            return []
        events = self.writes + self._reads if writing else self.writes
        return [event for event in events if event.command_execution_status >= 0]

    def add(self, queue: Queue, event: cl.Event, writing: bool) -> None:
        if writing:
            # Dropping the event of one of PyOpenCL's transfers would wait for it.
            held = [e for e in self.writes if type(e) is cl.NannyEvent and _is_pending(e)]
            self.writes[:] = [*held, event]
        if writing or self._ahead == queue.pointer:
            self._reads.clear()
        self._ahead = queue.pointer if queue.in_order and not self._reads else 0
        self._writes_then = self.writes[:]
        if not writing:
            self._reads.append(event)
        if len(self._reads) > self._reads_limit:
            self._reads = list(filter(_is_pending, self._reads))
            self._reads_limit = 8 + 2 * len(self._reads)


def _event_list(wait_for: Events) -> list[cl.Event]:
    if wait_for is None:
        return []
    events = list(wait_for) if hasattr(wait_for, "__iter__") else [wait_for]
    for event in events:
        if not isinstance(event, cl.Event):
            raise TypeError(f"wait_for takes pyopencl.Event objects, not {type(event).__name__}")
    return events


def enqueue(
    name: str,
    queue: Queue,
    arguments: Sequence[Any],
    wait_for: Events,
    uses: Sequence[tuple[History, bool]],
    host: object = None,
) -> cl.Event:
    """Calls ltune_NAME. `uses` tells of each array whether the command writes it."""
    waits, done = _event_list(wait_for), ctypes.c_void_p()
    with _lock:
        for history, writing in uses:
            waits += history.before(queue, writing)
        listed = (ctypes.c_void_p * len(waits))(*[e.int_ptr for e in waits]) if waits else None
        call_unchecked(name, queue.pointer, *arguments, len(waits), listed, ctypes.byref(done))
        event = cl.Event.from_int_ptr(done.value, False)
        for history, writing in uses:
            history.add(queue, event, writing)
        while _borrowed and not _is_pending(_borrowed[0][0]):
            _borrowed.popleft()
        if host is not None:
            _borrowed.append((event, host))
    return event


def wait_for_earlier(queue: Queue, history: History, writing: bool, wait_for: Events) -> None:
    """What comes before a transfer that blocks."""
    for event in _event_list(wait_for) + history.before(queue, writing):
        event.wait()
