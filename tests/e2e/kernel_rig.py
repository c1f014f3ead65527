"""Layouts to try a pixel kernel in, and the means to run it there."""

import layouttune as lt
import numpy as np

PLAIN = {"storage": "buffer", "order": "interleaved"}
PLANAR = {"storage": "buffer", "order": "planar", "alignBytes": 16}
TILE = {"order": "planar", "paddingElements": 1}
LAYOUTS = [
    (PLAIN, {"vectorWidth": 1}),
    (PLANAR, {"vectorWidth": 4, "blockY": 2, "copies": 4}),
    (PLAIN, {"vectorWidth": 8, "lanes": "loop", "copies": 2}),
    ({**PLAIN, "order": "padded"}, {"vectorWidth": 2, "tile": TILE}),
    ({**PLANAR, "swapAxes": True}, {"vectorWidth": 1, "blockY": 4, "prefetch": 2}),
    ({"storage": "image", "order": "planar"}, {"vectorWidth": 2, "copies": 1}),
    ({**PLANAR, "tileWidth": 4, "tileHeight": 2}, {"vectorWidth": 4, "split": 4}),
    (PLANAR, {"vectorWidth": 4, "lanes": "loop", "tile": TILE}),
    ({**PLANAR, "channelBlock": 2}, {"vectorWidth": 4, "lanes": "loop", "blockY": 2}),
    (PLAIN, {"vectorWidth": 4, "prefetch": 2, "split": 2}),
    ({"storage": "image", "order": "padded", "handoff": "copy"}, {"vectorWidth": 1}),
    (PLANAR, {"vectorWidth": 4, "prefetch": 3}),
]


def random(shape, dtype="f4", low=0, high=100):
    return np.random.default_rng(1).integers(low, high, shape).astype(dtype)


def problem_of(source, host, manifest=None):
    return lt.Problem(
        "k", host.shape, host.dtype, channels_last=True, source=source, manifest=manifest or {},
        signed=True,
    )  # fmt: skip


def answer_in(queue, layout, source, host, manifest=None):
    """As much of the layout as has a meaning for this kernel and this device."""
    problem = problem_of(source, host, manifest)
    recipe = lt.from_recipe(queue, problem).recipe
    launch = recipe["kernels"][0]
    launch["workGroup"] = [min(extent, 3) for extent in launch["workGroup"]]
    changes = [(launch, {key: value}) for key, value in layout[1].items()]
    for part, change in changes + [(array, layout[0]) for array in recipe["arrays"]]:
        before = dict(part)
        part.update(change)
        try:
            lt.from_recipe(queue, problem, recipe)
        except lt.Error:
            part.clear()
            part.update(before)
    return lt.from_recipe(queue, problem, recipe)


def run(answer, hosts, **keywords):
    arrays = {name: answer.array(name) for name in answer.layouts}
    for name, host in hosts.items():
        arrays[name].upload(host)
    answer.build()(*arrays.values(), **keywords)
    return {name: array.download() for name, array in arrays.items()}
