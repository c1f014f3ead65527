"""Random pixel kernels in random recipes, against NumPy: `against_numpy.py FIRST_SEED END_SEED`.

It covers what the frozen header cannot judge: borders, regions, partial writes, totals, signed
types, many channels and wrapped memory. Each kernel is built once and run at several sizes."""

import random
import sys
from dataclasses import dataclass

import layouttune as lt
import numpy as np
import pyopencl as cl

TYPES = {"u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "u32": "u4", "i64": "i8"}
TYPES |= {"f16": "f2", "f32": "f4", "f64": "f8"}
BORDERS = ["clamp", "clamp", "wrap", "mirror", "reflect", "constant"]
HEADS = {
    "pixel": "LT_KERNEL(k, ",
    "row": "LT_ROW_KERNEL(k, lt_pixel(seed), ",
    "column": "LT_COLUMN_KERNEL(k, lt_pixel(seed), ",
    "sum": "LT_SUM_KERNEL(k, ",
    "group": "LT_GROUP_KERNEL(k, ",
}
BORDER_VALUE = 77
BINS = 5
PLAIN = {"storage": "buffer", "order": "interleaved"}


@dataclass
class Operand:
    name: str
    kind: str
    type: str
    channels: int
    border: str = "clamp"
    block: tuple = (1, 1)
    rank: int = 0  # of an array with a shape of its own

    def declaration(self):
        numbers = {"IN_TILED": (2, 1), "IN_BLOCK": self.block, "OUT_BLOCK": self.block}
        return f"LT_{self.kind}({', '.join(map(str, (self.name, *numbers.get(self.kind, ()))))})"

    def shape(self, domain, draw):
        if self.kind in ("MAXIMUM", "SUM", "ACCUMULATOR"):
            return [BINS if self.kind == "ACCUMULATOR" else 1]
        if self.rank:
            return [draw.choice([n, n, n, n, 3]) for n in [*domain, 1, 1, 1][: self.rank]]
        if self.kind == "IN_TRANSPOSED":
            return [domain[1], domain[0], *domain[2:]]
        blocks = [*self.block, 1, 1]
        return [n * size - draw.randrange(size) for n, size in zip(domain, blocks, strict=False)]


def fold(border, at, extent):
    if border == "wrap":
        return at % extent
    if border == "reflect":
        at = at % (2 * extent)
        return np.minimum(at, 2 * extent - 1 - at)
    if border == "mirror":
        at = at % max(2 * extent - 2, 1)
        return np.minimum(at, 2 * extent - 2 - at) if extent > 1 else at
    return np.clip(at, 0, extent - 1)


def fetch(operand, data, channel, position):
    extents = data.shape[-2::-1]
    pairs = list(zip(position, extents, strict=False))
    index = [fold(operand.border, at, extent) for at, extent in pairs]
    values = data[(*index[::-1], np.clip(channel, 0, operand.channels - 1))].astype(np.int64)
    if operand.border == "constant":
        for at, extent in pairs:
            values = np.where((at >= 0) & (at < extent), values, BORDER_VALUE)
    return values


@dataclass
class Read:
    operand: Operand
    manner: str  # near, steered (the data give dx) or at
    offsets: list
    channel_offset: int

    def source(self):
        terms = list(map(str, self.offsets))
        if self.manner == "steered":
            terms[0] += " + (int)(v % 5)"
        if self.manner == "at":
            terms = [f"lt_{axis} + {by}" for axis, by in zip("yxzw", terms, strict=False)]
        call = "lt_read_at" if self.manner == "at" else "lt_read_near"
        return (
            f"(uint)(int){call}({self.operand.name}, c + {self.channel_offset}, {', '.join(terms)})"
        )

    def values(self, data, channel, here, v):
        operand, by = self.operand, [*self.offsets, 0, 0, 0]
        channel += self.channel_offset
        if self.manner == "at":
            swapped = [here[1], here[0], *here[2:]]
            position = [
                swapped[axis] + by[axis] if axis < len(self.offsets) else here[axis]
                for axis in range(4)
            ]
            return fetch(operand, data, channel, position)
        position = [here[axis] * [*operand.block, 1, 1][axis] + by[axis] for axis in range(4)]
        if self.manner == "steered":
            position[0] = position[0] + v % 5
        if operand.kind == "IN_TRANSPOSED":
            position[:2] = position[1::-1]
        return fetch(operand, data, channel, position)


class Case:
    """A kernel as source and as NumPy."""

    def __init__(self, draw):
        self.draw, self.recipe = draw, None
        self.form = draw.choice([*HEADS, "pixel", "pixel", "pixel", "row", "column"])
        self.rank = draw.choice([2, 2, 2, 3, 3, 4, 2 if self.form == "column" else 1])
        special = self.form == "pixel" and self.rank > 1
        self.src = self.operand("src", ["IN"] + special * ["IN_TILED", "IN_TRANSPOSED", "IN_BLOCK"])
        self.other = self.operand("other", ["IN"])
        self.other.rank = draw.choice([self.rank, self.rank, 1, 2, 3])
        self.dst = self.operand(
            "dst", ["OUT", "OUT", "INOUT", "OUT_PARTIAL"] + special * ["OUT_BLOCK"]
        )
        self.operands = [self.src, self.other, self.dst]
        if self.form in ("row", "column"):
            self.operands.append(Operand("seed", "IN", "u8", draw.choice([1, 1, 3])))
        if self.form == "sum":
            self.operands.append(Operand("total", draw.choice(["SUM", "MAXIMUM"]), "u32", 2))
        if draw.random() < (0.5 if self.form == "sum" else 0.1):
            self.operands.append(Operand("bins", "ACCUMULATOR", draw.choice(["u32", "i64"]), 2))
        self.reads = [self.read() for _ in range(draw.choice([2, 3]))]
        self.returns = draw.random() < 0.4
        self.independent_channels = self.form == "pixel" and draw.random() < 0.3
        if self.independent_channels:
            self.returns, self.dst.kind, self.dst.block = False, "OUT", (1, 1)
            self.dst.channels = draw.choice([2, 3, 4, 6, 8, 12])
            self.src.channels = draw.choice([self.src.channels, *3 * [self.dst.channels]])

    def operand(self, name, kinds):
        draw, kind = self.draw, self.draw.choice(kinds)
        channels = draw.choice([1, 1, 1, 2, 3, 3, 4, 5, 7] + (name != "dst") * [9, 19])
        block = (draw.randint(1, 3), draw.randint(1, 2)) if "BLOCK" in kind else (1, 1)
        border = draw.choice(BORDERS) if kind.startswith("IN") else "clamp"
        return Operand(
            name, kind, draw.choice([*TYPES, "u8", "u8", "f32"]), channels, border, block
        )

    def read(self):
        draw = self.draw
        choices = [0, 0, 0, 0, 1, -1, 1, -1, 2, -2, 5, -9, 70]
        offsets = [draw.choice(choices) for _ in range(draw.choice([1, 2, 2, 3, 4]))]
        manner = draw.choice(["near"] * 6 + ["steered", "at"])
        return Read(
            draw.choice([self.src, self.src, self.other]),
            manner,
            offsets,
            draw.choice([0, 0, 0, 1, -3]),
        )

    def has(self, name):
        return next((each for each in self.operands if each.name == name), None)

    def source(self):
        walks, total = self.has("seed"), self.has("total")
        lines = ["LT_KERNEL(idle, LT_OUT(spare)) {}"]  # only a later kernel may run backwards
        lines += [HEADS[self.form], ", ".join(each.declaration() for each in self.operands), ") {"]
        lines.append("const uint start = lt_x + 3 * lt_y + 5 * lt_z + 7 * lt_w;")
        if self.form == "group":
            lines.append("if (!lt_inside) return;")
        if walks:
            lines.append("LT_EACH_CHANNEL (seed, c) lt_state->channel[c] += lt_read(seed, c);")
        opening = ["uint v = start;", "LT_EACH_CHANNEL (dst, c) {"]
        lines += opening[::-1] if self.independent_channels else opening
        lines += [f"v = v * 31 + {read.source()};" for read in self.reads]
        if self.dst.kind == "INOUT":
            lines.append("v += (uint)(int)lt_read(dst, c);")
        if total:
            lines.append(f"lt_{'add' if total.kind == 'SUM' else 'maximum'}(total, c, v);")
        if self.has("bins"):
            lines.append(f"lt_add_at(bins, c, 3, v % {BINS + 1});")
        if self.returns:
            lines.append("if (v % 8 == 0) return;")
        if self.dst.kind == "OUT_BLOCK":
            lines.append("lt_write_block(dst, c, v % 3, v % 2, v % 101);")
        state = " + lt_state->channel[c % lt_channels(seed)]" if walks else ""
        return "\n".join([*lines, f"lt_write(dst, c, (v{state}) % 127);", "}}"])

    def expect(self, data, origin, extents):
        """What the written arrays hold after a launch over that region."""
        spans = [np.arange(at, at + n) for at, n in zip(origin, extents, strict=True)]
        here = np.meshgrid(*spans[::-1], indexing="ij")[::-1]
        here = [*here, *[0 * here[0]] * (4 - self.rank)]
        out = {name: 0 * data[name] for name in ("total", "bins") if name in data}
        dst = out["dst"] = data["dst"].copy()
        v = start = here[0] + 3 * here[1] + 5 * here[2] + 7 * here[3]
        alive = v >= 0

        def write(channel, dx, dy, value, where):
            at = [here[0] * self.dst.block[0] + dx, here[1] * self.dst.block[1] + dy, *here[2:]]
            where = where & (dx < self.dst.block[0]) & (dy < self.dst.block[1])
            for position, extent in zip(at, dst.shape[-2::-1], strict=False):
                where = where & (position < extent)
            dst[(*[each[where] for each in at[: self.rank][::-1]], channel)] = value[where]

        if self.dst.kind in ("OUT", "OUT_BLOCK"):
            for channel, dx, dy in np.ndindex(self.dst.channels, *self.dst.block):
                write(channel, dx, dy, 0 * v, alive)
        for c in range(self.dst.channels):
            v = start if self.independent_channels else v
            for read in self.reads:
                v = (v * 31 + read.values(data[read.operand.name], c, here, v)) % 2**32
            if self.dst.kind == "INOUT":
                v = (v + fetch(self.dst, data["dst"], c, here)) % 2**32
            if "total" in out and c < 2:
                adds = self.has("total").kind == "SUM"
                out["total"][0, c] = v[alive].sum() % 2**32 if adds else v[alive].max(initial=0)
            if "bins" in out and c < 2:
                out["bins"][:, c] = 3 * np.bincount(v[alive] % (BINS + 1), minlength=BINS)[:BINS]
            if self.returns:
                alive = alive & (v % 8 != 0)
            if self.dst.kind == "OUT_BLOCK":
                write(c, v % 3, v % 2, v % 101, alive)
            state = 0
            if seed := self.has("seed"):
                added = fetch(seed, data["seed"], c % seed.channels, here)
                state = added.cumsum(axis=-1 if self.form == "row" else -2)
            write(c, 0, 0, (v + state) % 2**32 % 127, alive)
        return out

    def array_recipe(self, operand):
        draw, recipe = self.draw, dict(PLAIN)
        if operand.name in ("total", "bins"):
            return recipe
        orders = ["interleaved", "planar", "planar"] + (operand.channels == 3) * ["padded"]
        recipe["order"] = draw.choice(orders)
        if draw.random() < 0.08 and operand.name != "dst" and (operand.rank or self.rank) > 1:
            return recipe | {"storage": "image"}
        if draw.random() < 0.5:
            recipe |= {"alignBytes": draw.choice([4, 16, 16, 64]), "oddPitch": draw.random() < 0.3}
        if recipe["order"] == "planar" and operand.channels > 2 and draw.random() < 0.6:
            recipe["channelBlock"] = draw.choice([n for n in (2, 4, 8, 16) if n < operand.channels])
        if (operand.rank or self.rank) > 1:
            recipe["swapAxes"] = draw.random() < 0.3
            if draw.random() < 0.3:
                recipe |= {side: draw.choice([2, 4, 8, 16]) for side in ("tileWidth", "tileHeight")}
        return recipe

    def kernel_recipe(self):
        draw, walks = self.draw, self.form in ("row", "column")
        group = [draw.choice([1, 2, 3, 8]), draw.choice([1, 2, 3]), draw.choice([1, 1, 2])]
        recipe = {"vectorWidth": draw.choice([1, 2, 4, 4, 8, 16]), "workGroup": group}
        if self.rank == 1:
            group[1:] = 1, 1
        if walks:
            group[self.form == "column"] = 1
        if self.form not in ("row", "group") and recipe["vectorWidth"] > 1 and draw.random() < 0.45:
            recipe["lanes"] = "loop"
        elif walks:
            recipe |= {"prefetch": draw.choice([0, 1, 2, 3]), "split": draw.choice([0, 2, 4])}
            many_states = self.form == "column" and recipe["vectorWidth"] > 4  # for local memory
            recipe["relay"] = recipe["split"] > 0 and draw.random() < 0.6 and not many_states
        elif self.form == "pixel":
            recipe["blockChannels"] = draw.choice([0, 1, 2, 4]) * self.independent_channels
            recipe["backwards"] = draw.random() < 0.5
        if "lanes" not in recipe:
            recipe["unpack"] = draw.choice(["shift", "vector", "permute"])
        if self.src.kind in ("IN_TILED", "IN_TRANSPOSED") and draw.random() < 0.5:
            order = draw.choice(["interleaved", "planar"])
            recipe["tile"] = {"order": order, "paddingElements": draw.choice([0, 1])}
        elif self.form in ("pixel", "sum"):
            recipe["blockY"] = draw.choice([0, 2, 3, 4, 8]) * (self.rank > 1)
            recipe["blockZ"] = draw.choice([0, 2, 3]) * (self.rank > 2)
        if "tile" in recipe or self.form == "sum":
            recipe["steps"], group[2] = draw.choice([1, 2, 3]), 1
        if self.has("bins"):
            recipe["copies"] = draw.choice([0, 1, 3])
        return recipe

    def answer(self, queue):
        """Draws recipes until one has a meaning and is quick to compile."""
        arrays = {}
        for each in self.operands:
            entry = arrays[each.name] = {"type": each.type, "channels": each.channels}
            if each.name != "total":
                entry["shape"] = each.shape([40, 40, 3, 2][: self.rank], self.draw)
            if each.border != "clamp":
                entry["border"] = each.border
            if each.border == "constant":
                entry["borderValue"] = BORDER_VALUE
        problem = lt.Problem(
            "random", (4,) * self.rank, np.uint8, source=self.source(), manifest={"arrays": arrays}
        )
        for _ in range(200):
            kernel = self.kernel_recipe()
            copies = max(kernel.get("blockY", 0), 1) * max(kernel.get("blockZ", 0), 1)
            copies *= max(kernel.get("prefetch", 0), 1) * (
                kernel.get("blockChannels") or self.dst.channels
            )
            if copies * (2 if "lanes" in kernel else kernel["vectorWidth"]) > 48:
                continue
            self.recipe = {
                "arrays": [PLAIN, *map(self.array_recipe, self.operands)],
                "kernels": [{"vectorWidth": 1, "workGroup": [1, 1, 1]}, kernel],
            }
            try:
                return lt.from_recipe(queue, problem, self.recipe)
            except lt.Error as error:
                refusal = error
        raise refusal


class Wrapped:
    """A view of a larger buffer, whose other bytes must stay as they are."""

    def __init__(self, queue, host, manner, draw):
        axes = list(range(host.ndim))
        if "planar" in manner:
            axes.insert(0, axes.pop())
        if "swapped" in manner and host.ndim > 2:
            x, y = axes.index(host.ndim - 2), axes.index(host.ndim - 3)
            axes[x], axes[y] = axes[y], axes[x]
        spare = [draw.choice([0, 1, -n % 16]) for n in host.shape[:-1]] + ["gaps" in manner]
        outer = [host.shape[axis] + spare[axis] for axis in axes]
        self.queue, self.start = queue, draw.choice([1, 16, 16, 32])
        self.whole = np.full(self.start + np.prod(outer), 111, host.dtype)
        inner = self.whole[self.start :].reshape(outer).transpose(np.argsort(axes))
        self.view = inner[tuple(map(slice, host.shape))]
        self.view[...] = host
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.buffer = cl.Buffer(queue.context, flags, hostbuf=self.whole)
        self.array = lt.Array.wrap(
            self.buffer,
            queue=queue,
            shape=host.shape,
            dtype=host.dtype,
            offset=self.start * host.itemsize,
            strides=self.view.strides,
            channels_last=True,
        )

    def holds(self, expected):
        found = np.empty_like(self.whole)
        cl.enqueue_copy(self.queue, found, self.buffer)
        self.view[...] = expected
        return np.array_equal(found, self.whole)


def try_size(queue, case, kernel, manners, has_region):
    draw, numbers = case.draw, np.random.default_rng(case.draw.getrandbits(32))
    choices = [[1, 2, 3, 7, 16, 19, 33, 48, 67], [1, 2, 3, 5, 8, 11, 17], [1, 2, 3, 5], [1, 2]]
    domain = [draw.choice(each) for each in choices[: case.rank]]
    origin = [draw.randrange(n) if has_region and draw.random() < 0.7 else 0 for n in domain]
    extents = [n - at for n, at in zip(domain, origin, strict=True)]
    extents = [draw.choice([n, draw.randint(1, n)]) if has_region else n for n in extents]
    data, arrays, wrapped = {}, [], {}
    for each, recipe in zip(case.operands, case.recipe["arrays"][1:], strict=True):
        shape = (*each.shape(domain, draw)[::-1], each.channels)
        host = numbers.integers(0 if each.type[0] == "u" else -100, 120, shape)
        host = data[each.name] = host.astype(TYPES[each.type])
        if each.name in manners:
            wrapped[each.name] = Wrapped(queue, host, manners[each.name], draw)
            arrays.append(wrapped[each.name].array)
        else:
            array = lt.Array.custom(queue, shape, host.dtype, recipe, channels_last=True)
            arrays.append(array.upload(host))
    kernel.launch_one("k", *arrays, origin=origin[::-1], extents=extents[::-1])
    expected = case.expect(data, origin, extents)
    for each, array in zip(case.operands, arrays, strict=True):
        if each.name in expected:
            wanted, where = expected[each.name], f"{each.name} at {domain}, {origin} + {extents}"
            assert np.array_equal(array.download().reshape(wanted.shape), wanted), where
            assert each.name not in wrapped or wrapped[each.name].holds(wanted), where


def try_seed(queue, seed, sizes=4):
    draw = random.Random(seed)
    case = Case(draw)
    manners = {
        name: draw.sample(["planar", "swapped", "gaps", "", ""], 2)
        for name in ("src", "dst")
        if draw.random() < 0.25
    }
    has_region = draw.random() < 0.4
    try:
        kernel = case.answer(queue).build()
        for _ in range(sizes):
            try_size(queue, case, kernel, manners, has_region)
    except (AssertionError, lt.Error) as error:
        error.add_note(f"{case.source()}\n{case.operands}\n{case.recipe}\nwrapped: {manners}")
        raise


def main():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    if "Oclgrind" in queue.device.name:
        BORDERS[BORDERS.index("mirror")] = "reflect"  # it lacks the llvm.abs that a mirror becomes
    failures = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        print("seed", seed, flush=True)
        try:
            try_seed(queue, seed)
        except (AssertionError, lt.Error) as error:
            print("FAILED:", error, *error.__notes__, sep="\n", flush=True)
            failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
