"""Asks the rewriter for variants of a kernel, and runs them beside the original.

Layouts are made here with NumPy, from their definition in schema/ordinary/recipe.h.
"""

import functools
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyopencl as cl

REWRITER = Path(os.environ["LAYOUTTUNE_BUILD"]) / "tuner/rewrite/layouttune-rewrite"
FLAGS = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR


@functools.cache
def queue():
    name = os.environ.get("LAYOUTTUNE_TEST_DEVICE", "pthread")
    devices = [d for platform in cl.get_platforms() for d in platform.get_devices()]
    return cl.CommandQueue(cl.Context([next(d for d in devices if name in d.name)]))


@dataclass(eq=False)
class Image:
    pixels: np.ndarray  # [slices,] rows, columns, channels
    order: int
    type: int

    @property
    def extent(self):
        return self.pixels.shape[-2::-1]


@dataclass
class Sampler:
    addressing: int
    filter: int = cl.filter_mode.NEAREST


@dataclass
class Local:
    size: int


@dataclass
class Case:
    source: str
    grid: tuple
    arguments: list  # arrays, NumPy scalars, bytes, None, and the classes above
    local: tuple | None = None
    offset: tuple | None = None
    options: str = ""
    files: dict = field(default_factory=dict)
    name: str = "k"

    def first(self, argument):
        return next(i for i, other in enumerate(self.arguments) if other is argument)

    def describe(self, argument):
        if argument is None:
            return {"kind": "null"}
        if isinstance(argument, Local):
            return {"kind": "local", "sizeBytes": argument.size}
        if isinstance(argument, Sampler):
            return {"kind": "sampler", "sampler": {"normalized": False, **vars(argument)}}
        if isinstance(argument, np.generic | bytes):
            value = argument if isinstance(argument, bytes) else argument.tobytes()
            return {
                "kind": "scalar",
                "sizeBytes": len(value),
                "varies": False,
                "value": value.hex(),
            }
        memory = {"sameAs": self.first(argument), "overlaps": False}
        if isinstance(argument, np.ndarray):
            return {"kind": "buffer", "sizeBytes": argument.nbytes, **memory}
        types = cl.mem_object_type
        image = {
            "type": types.IMAGE3D if len(argument.extent) == 3 else types.IMAGE2D,
            "channelOrder": argument.order,
            "channelType": argument.type,
            "pixelBytes": argument.pixels.strides[-2],
            "extent": [*argument.extent, 1][:3],
        }
        return {"kind": "image", "sizeBytes": argument.pixels.nbytes, "image": image, **memory}

    def request(self, recipes):
        launch = {
            "global": self.grid,
            "offset": self.offset or [0] * len(self.grid),
            "local": self.local,
            "arguments": [self.describe(argument) for argument in self.arguments],
        }
        units = [{"text": self.source, "options": self.options}]
        source = {"options": "", "units": units, "files": self.files}
        return {"source": source, "kernel": self.name, "launch": launch, "recipes": recipes}


def ask(request):
    env = {**os.environ, "LD_PRELOAD": ""}  # Oclgrind has an LLVM of its own
    run = subprocess.run(REWRITER, input=json.dumps(request).encode(), capture_output=True, env=env)
    assert run.returncode == 0, (run.returncode, run.stderr.decode())
    return json.loads(run.stdout)


def rewrite(case, *recipes):
    reply = ask(case.request(recipes))
    assert "error" not in reply, reply["error"]
    return reply


def layout(argument, kind, unit=0, row=0, pad=0, block=0):
    sizes = {"unitBytes": unit, "rowUnits": row, "padUnits": pad, "blockRows": block}
    return {"argument": argument, "kind": kind, **sizes}


def places(shape, size):
    """Where each byte of a plain buffer lies in the layout."""
    unit, width, pad, block = (shape[k] for k in ("unitBytes", "rowUnits", "padUnits", "blockRows"))
    index, within = np.divmod(np.arange(size), unit)
    row, column = np.divmod(index, width)
    if shape["kind"] == "pitched":
        return (row * (width + pad) + column) * unit + within
    rows = block or row[-1] + 1
    return ((row // rows * width + column) * (rows + pad) + row % rows) * unit + within


def image_new(order, channel_type, extent, pixels):
    form = cl.ImageFormat(order, channel_type)
    return cl.Image(queue().context, FLAGS, form, extent, hostbuf=pixels)


def upload(argument, shape):
    """The argument for OpenCL, and a function that reads its plain bytes back."""
    context = queue().context
    if isinstance(argument, Local):
        return cl.LocalMemory(argument.size), bytes
    if isinstance(argument, Sampler):
        return cl.Sampler(context, False, argument.addressing, argument.filter), bytes
    if not isinstance(argument, np.ndarray | Image):
        return argument, bytes
    data = np.frombuffer(getattr(argument, "pixels", argument).tobytes(), np.uint8).copy()
    where, region = slice(None), {}
    if shape and shape["kind"] == "image":
        unit, types = shape["unitBytes"], cl.channel_type
        order = cl.channel_order.R if unit <= 4 else cl.channel_order.RGBA
        channel = {1: types.UNSIGNED_INT8, 2: types.UNSIGNED_INT16, 8: types.UNSIGNED_INT16}
        extent = shape["rowUnits"], data.size // unit // shape["rowUnits"]
        return image_new(order, channel.get(unit, types.UNSIGNED_INT32), extent, data), data.tobytes
    if shape and shape["kind"] != "buffer":
        where, plain = places(shape, data.size), data
        data = np.zeros(where.max() + 1, np.uint8)
        data[where] = plain
    if isinstance(argument, Image) and not shape:
        memory = image_new(argument.order, argument.type, argument.extent, data)
        region = {"origin": (0,) * len(argument.extent), "region": argument.extent}
    else:
        memory = cl.Buffer(context, FLAGS, hostbuf=data)

    def download():
        cl.enqueue_copy(queue(), data, memory, **region)
        return data[where].tobytes()

    return memory, download


def build(source, options):
    return cl.Program(queue().context, source).build(f"{options} -w", cache_dir=False)


def prepare(case, program, variant=None, recipe=None):
    """A function that launches it, and one that gives the bytes of each argument."""
    shapes = {shape["argument"]: shape for shape in (recipe or {}).get("layouts", [])}
    made = []
    for i, argument in enumerate(case.arguments):
        shared = isinstance(argument, np.ndarray | Image) and case.first(argument) < i
        made.append(made[case.first(argument)] if shared else upload(argument, shapes.get(i)))
    grid, local, offset, axes = case.grid, case.local, case.offset, len(case.grid)
    if variant and variant["sameGrid"]:
        grid, offset = variant["global"][:axes], variant["offset"][:axes]
    if variant and not variant["ownLocal"]:
        local = variant["local"][:axes] if variant["local"][0] else None
    if variant and variant["swapped"]:
        grid, local, offset = (x and (x[1], x[0], *x[2:]) for x in (grid, local, offset))
    kernel = cl.Kernel(program, variant["kernel"] if variant else case.name)
    kernel.set_args(*(handle for handle, _ in made))
    return (
        lambda: cl.enqueue_nd_range_kernel(queue(), kernel, grid, local, offset).wait(),
        lambda: [download() for _, download in made],
    )


def run(*what):
    launch, results = prepare(*what)
    launch()
    return results()


def assert_same(case, *recipes, run_as=None):
    """Every recipe is accepted, and gives the original's bytes. Returns the reply."""
    reply = rewrite(case, *recipes)
    refusals = [v["refused"] for v in reply["variants"] if "refused" in v]
    assert not refusals, refusals
    case = run_as or case
    expected = run(case, build(case.source, case.options))
    assert expected != prepare(case, build(case.source, case.options))[1](), "it changes nothing"
    program = build(
        reply["common"] + "".join(v["code"] for v in reply["variants"]), reply["options"]
    )
    for recipe, variant in zip(recipes, reply["variants"], strict=True):
        same = run(case, program, variant, recipe) == expected
        assert same, f"{recipe}\n{case.source}\n{variant['code']}"
    return reply
