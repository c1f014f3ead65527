"""Checks contenders' outputs, and times them in turns on the device's event clock."""

import math
import random
import statistics
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from dataclasses import dataclass

import numpy as np

from . import BenchError
from .opencl import Kernel, call, event_times

ROUNDS = 41
MIN_ROUNDS = 3
CONTENDER_BUDGET_NS = 1e9
BATCH_NS = 1e6
MAX_BATCH = 8
WORK_GROUPS = [(256, 1), (32, 8), (128, 1), (64, 1), (512, 1), (64, 4), (128, 4), (32, 4), (16, 16)]
WORK_GROUPS += [(8, 8), (16, 1), (1024, 1)]


@dataclass
class Contender:
    name: str
    enqueue: Callable[[], c_void_p]  # one pass; returns its last command's event
    outputs: Sequence = ()
    commands: int = 1

    def results(self) -> list[np.ndarray]:
        for array in self.outputs:
            array.poison()
        event_times(self.enqueue())
        return [array.download() for array in self.outputs]


def check(expected: Sequence[np.ndarray], *contenders: Contender, tolerance: float = 0) -> None:
    for contender in contenders:
        for want, got in zip(expected, contender.results(), strict=True):
            same = np.isclose(got, want, rtol=tolerance, atol=0) if tolerance else got == want
            if not same.all():
                at = np.unravel_index(same.argmin(), same.shape)
                place = tuple(map(int, at))
                raise BenchError(f"{contender.name} gives {got[at]}, not {want[at]}, at {place}")


def sample(contender: Contender, batch: int, end_to_end: bool) -> float:
    """The first pass is not counted: it brings the caches into this contender's steady state."""
    events = [contender.enqueue() for _ in range(1 + batch)]
    times = [event_times(event) for event in events]
    if end_to_end:
        return (times[-1][1] - times[0][1]) / batch
    return statistics.fmean(end - start for start, end in times[1:])


def race(*contenders: Contender, rounds: int = ROUNDS) -> list[float]:
    """Each one's median ns a pass.

    If a pass of any has several commands, all are timed from one pass's end to the next one's.
    """
    end_to_end = any(contender.commands > 1 for contender in contenders)
    rough = [max(sample(contender, 1, end_to_end), 1) for contender in contenders]
    samples: list[list[float]] = [[] for _ in contenders]
    order, shuffler = list(range(len(contenders))), random.Random(1)
    for done in range(rounds):
        shuffler.shuffle(order)
        for i in order:
            if done < MIN_ROUNDS or sum(samples[i]) < CONTENDER_BUDGET_NS:
                batch = min(math.ceil(BATCH_NS / rough[i]), MAX_BATCH)
                samples[i].append(sample(contenders[i], batch, end_to_end))
    return [max(statistics.median(times), 1) for times in samples]


def fastest(contenders: Sequence[Contender]) -> Contender:
    """A heat, then a final. The caller times the choice again, so that luck here does not count."""
    for keep, rounds in ((4, MIN_ROUNDS), (1, 11)):
        if len(contenders) > keep:
            ranked = np.argsort(race(*contenders, rounds=rounds))
            contenders = [contenders[i] for i in ranked[:keep]]
    return contenders[0]


def at_groups(name: str, kernel: Kernel, groups: Sequence, outputs: Sequence) -> list[Contender]:
    def at(group: Sequence[int]) -> Contender:
        return Contender(
            f"{name} {'x'.join(map(str, group))}", lambda: kernel.enqueue(group), outputs
        )

    return [at(group) for group in groups if math.prod(group) <= kernel.max_group]


def in_sequence(steps: Sequence[Contender]) -> Contender:
    def enqueue() -> c_void_p:
        for step in steps[:-1]:
            call("clReleaseEvent", step.enqueue())
        return steps[-1].enqueue()

    return Contender(", ".join(step.name for step in steps), enqueue, steps[-1].outputs, len(steps))
