"""Holds each example against its ordinary version at a tiny size, with no daemon and no timing."""

import argparse
from pathlib import Path

from rig.examples import ALL, ordinary
from rig.hand_written import hand_written
from rig.library import Library, Setup
from rig.opencl import Queue
from rig.problem import Problem
from rig.timing import check

GROUP = (8, 2, 1)


def recipe_in(setup: Setup, order: str, width: int) -> dict:
    recipe = setup.plain_recipe()
    for array in recipe["arrays"]:
        array.update(order=order, alignBytes=64)
    for kernel in recipe["kernels"]:
        kernel.update(vectorWidth=width, workGroup=GROUP)
    return recipe


def verify_examples(library: Library, queue: Queue, thorough: bool) -> None:
    for example in ALL:
        lattice = example.name == "lattice"
        with Setup(library, queue, example.problem((9, 5, 3) if lattice else (38, 10))) as setup:
            ours = setup.contender(example.name, recipe_in(setup, "planar", 1 if lattice else 4))
            versions = [ordinary(setup, [GROUP])]
            versions += [ordinary(setup, [GROUP], planar=True)] if lattice and thorough else []
            check(ours.results(), *versions, tolerance=example.tolerance)
        print(example.name)


def verify_hand_written(library: Library, queue: Queue) -> None:
    layouts = [("u8", 3, order) for order in ("interleaved", "padded", "planar")]
    for element, channels, order in [*layouts, ("f32", 1, "interleaved")]:
        for pattern in ("map", "stencil"):
            with Setup(library, queue, Problem(pattern, element, channels, (48, 3))) as setup:
                recipe = recipe_in(setup, order, 1)
                expected = setup.contender(pattern, recipe).results()
                for gpu in (False, True):
                    check(expected, *hand_written(setup, recipe, gpu, [GROUP]))
            print(setup.problem, order)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="liblayouttune.so")
    parser.add_argument("--device", default="", metavar="NAME", help="part of its name")
    parser.add_argument("--all", action="store_true", help="every kernel of the benchmark")
    arguments = parser.parse_args()
    tools = Library(arguments.library), Queue(arguments.device)
    verify_examples(*tools, arguments.all)
    if arguments.all:
        verify_hand_written(*tools)
