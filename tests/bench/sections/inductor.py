"""Winners against torch.compile, which gets the better of interleaved and planar inputs."""

import contextlib
import functools
import multiprocessing
import statistics
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from rig import BenchError, each
from rig.applications import ALL
from rig.library import outputs_of
from rig.opencl import Queue, call
from rig.problem import Problem
from rig.report import Report, against
from rig.session import Session
from rig.tensors import FUNCTIONS
from torch._dynamo.exc import TorchDynamoException

from .applications import WALKS, walk_problem

PASSES = 8
ROUNDS = 9
# Its running sums add in another order.
TOLERANCE = 1e-4


def arranged(tensor: torch.Tensor, planar: bool) -> torch.Tensor:
    return tensor.movedim(-1, 0).contiguous().movedim(0, -1) if planar else tensor


def compiled(name: str, inputs: list[torch.Tensor], planar: bool) -> Callable[[], torch.Tensor]:
    torch.compiler.reset()
    function = torch.compile(FUNCTIONS[name], dynamic=False, fullgraph=True)
    arguments = [arranged(tensor, planar) for tensor in inputs]
    return lambda: function(*arguments)


def compile_ahead(name: str, formats: list[tuple], planar: bool) -> None:
    """Fills the compiler's cache on disk, in a process of its own."""
    inputs = [torch.ones(shape, dtype=dtype, device="cuda") for shape, dtype in formats]
    compiled(name, inputs, planar)()


def agrees(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    return bool(torch.allclose(got, wanted, TOLERANCE * wanted.is_floating_point(), 0))


def checked(
    name: str, inputs: list[torch.Tensor], planar: bool, wanted: torch.Tensor
) -> Callable[[], torch.Tensor] | None:
    """None if torch.compile gets wrong what PyTorch itself gets right."""
    theirs = compiled(name, inputs, planar)
    with contextlib.suppress(TorchDynamoException):
        if agrees(theirs(), wanted):
            return theirs
    if not agrees(FUNCTIONS[name](*inputs), wanted):
        raise BenchError("PyTorch gives another result")
    return None


def repeater(
    step: Callable[[], object], wait: Callable[[], object], steps: int = PASSES
) -> Callable[[int], None]:
    """It runs so many times PASSES passes, which take `steps` steps."""

    def repeat(times: int) -> None:
        for _ in range(times * steps):
            step()
        wait()

    return repeat


def replayer(function: Callable[[], torch.Tensor]) -> Callable[[int], None]:
    """A graph replays the kernels with no host code between them."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(PASSES):
            function()
    return repeater(graph.replay, torch.cuda.synchronize, steps=1)


def pass_ns(run: Callable[[int], None]) -> float:
    """CUDA's and OpenCL's events bracket a kernel differently, so both sides get the host's clock.

    A short run's time is taken from a long one's, which leaves out starting and waiting.
    """
    run(1)
    short, long = (timeit.timeit(functools.partial(run, times), number=1) for times in (1, 5))
    return (long - short) * 1e9 / (4 * PASSES)


def orders(problem: Problem) -> tuple[bool, ...]:
    return (False, True) if problem.channels > 1 else (False,)


def formats_of(session: Session, problem: Problem) -> list[tuple]:
    with session.setup(problem) as setup:
        setup.arrays()
        return [(host.shape, torch.from_numpy(host).dtype) for host in setup.inputs.values()]


def measure(session: Session, report: Report, queue: Queue, problem: Problem) -> float | None:
    recipe = session.tune(problem)["recipe"]
    with session.setup(problem, queue) as setup:
        launch = functools.partial(setup.launcher(recipe), None)
        ours = repeater(launch, functools.partial(call, "clFinish", queue.handle))
        (output,) = outputs_of(setup.arrays(recipe))
        output.poison()
        ours(1)
        right = output.download()
        wanted = torch.from_numpy(right.view("i4") if right.dtype == np.uint32 else right).cuda()
        inputs = [torch.from_numpy(host).cuda() for host in setup.inputs.values()]
        functions = [checked(problem.pattern, inputs, planar, wanted) for planar in orders(problem)]
        runs = [ours]
        for function in filter(None, functions):
            runs += [replayer(function), repeater(function, torch.cuda.synchronize)]
        rounds = [[pass_ns(run) for run in runs] for _ in range(ROUNDS)]
    ours_ns, *times = map(statistics.median, zip(*rounds, strict=True))
    if not times:
        print(f"  {problem}: left out, since torch.compile fails or gives a wrong result")
        return None
    called_ns = min(times[1::2])
    name, note = f"{problem}: torch.compile without a graph / winner", against(called_ns, ours_ns)
    report.figure(name, called_ns / ours_ns, "x", note=note)
    name, note = f"{problem}: torch.compile / winner", against(min(times), ours_ns)
    return report.figure(name, min(times) / ours_ns, "x", at_least=1, note=note)


def run(session: Session, report: Report) -> None:
    if not torch.cuda.is_available() or torch.cuda.get_device_name() != session.device["name"]:
        raise BenchError(f"PyTorch does not run on {session.device['name']}")
    problems = [session.sized(a.problem(gpu=True)) for a in ALL if a.name in FUNCTIONS]
    problems += [walk_problem(session, pattern) for pattern in WALKS]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for problem in problems:
            formats = formats_of(session, problem)
            for planar in orders(problem):
                pool.submit(compile_ahead, problem.pattern, formats, planar)
    queue = Queue(session.device["name"], profiled=False)
    ratios = each(lambda problem: measure(session, report, queue, problem), problems)
    name = f"torch.compile {torch.__version__} / winner, geometric mean"
    report.figure(name, statistics.geometric_mean(filter(None, ratios)), "x")
