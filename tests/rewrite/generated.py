"""Rewrites generated kernels by random recipes, and compares every byte.

Usage: generated.py FIRST_SEED COUNT
"""

import random
import sys

import numpy as np
import pyopencl as cl
from rewriting import Case, Image, assert_same, layout

PRELUDE = """
#define AT(x, y) ((y) * w + (x))
typedef struct { uint a; float b; short c[2]; int d; } Cell;
__constant int steps[5] = {0, 1, -1, 2, -2};
__constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
__constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
int mirror(int i, int n) { if (i < 0) i = -i; if (i >= n) return (n - 1) - (i - n) % n; return i; }
uint fetch(__global const uint *p, int i) { return *(p + i); }
void stir(uint *h, uint v) { *h = *h * 31u + v; }
float half_way(float a, float b) { return a * 0.5f + b * 0.5f; }
"""
FIELDS = 6
QUERIES = "local_id", "group_id", "global_size", "num_groups"


class Writer:
    """Each work-item writes only its own records, and every index is inside its array."""

    def __init__(self, rng):
        self.rng, self.names = rng, 0
        self.integers, self.settable = ["x", "y", "x", "y", "r", "w"], []

    def one(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def number(self, least, most):
        return self.rng.randint(least, most)

    def small(self, depth=2):
        """An int that stays far from overflow."""
        if depth == 0 or self.rng.random() < 0.25:
            return self.one(*self.integers, f"({self.number(-3, 9)})")
        a, b, k = self.small(depth - 1), self.small(depth - 1), self.number(1, 8)
        return self.one(
            *(f"({a} {sign} {b})" for sign in "++--"),
            *(f"({a} {sign} {k})" for sign in ("+", "-", "*", "/", "%", "&", "|")),
            f"({a} >> {k % 3})",
            f"({a} & 7)",
            f"min({a}, {b})",
            f"max({a}, {b})",
            f"(int)abs({a})",
            f"mad24({a}, {k}, {b})",
            f"(int)(({a} - {k}u) % 13u)",
            f"(int)(({a} + (size_t){k}) / 4 % 64)",
            f"(int)({self.one('char', 'uchar', 'short', 'bool')})({a} * 37)",
            f"steps[abs({a}) % 5]",
            f"(int)(in[AT(x, y)] % {k})",
            lambda: f"({self.test(depth - 1)} ? {a} : {b})",
            lambda: f"({self.test(depth - 1)})",
        )

    def test(self, depth=1):
        a, sign = self.small(depth), self.one("<", "<=", ">", ">=", "==", "!=")
        return self.one(
            f"{a} {sign} {self.small(depth)}",
            f"{self.one('x', 'y', a)} {sign} {self.one('0', '1', '2', 'w - 2', 'h - 1')}",
            f"(uint)({a} - 1) {sign} w",
            f"!({a})",
            f"sum % 3 {sign} 1",
            lambda: f"({self.test(0)} {self.one('&&', '||')} {self.test(0)})",
        )

    def inside(self, axis, size):
        near = f"{axis} + {self.one(self.small(0), self.small(1), '1', '-1')}"
        return self.one(
            axis,
            f"clamp({near}, 0, {size} - 1)",
            f"(({near}) % {size} + {size}) % {size}",
            f"({axis} + {size} - 1) % {size}",
            f"mirror({near}, {size})",
            f"{size} - 1 - {axis}",
        )

    def value(self):
        x, y = self.inside("x", "w"), self.inside("y", "h")
        at = f"(int2)(x + {self.small(1)}, y) - (int2)(1, {self.number(-1, 1)})"
        return self.one(
            self.small,
            f"in[AT({x}, {y})]",
            f"in[({x}) * h + {y}]",
            f"in[min(AT(x, y) + {self.number(1, 3)}, w * h - 1)]",
            f"fetch(in + AT(0, {y}) + 2, {x} - 2)",
            f"((__global const uchar *)in)[AT({x}, {y}) * 4 + {self.number(0, 3)}]",
            f"vload2(0, in + min(AT({x}, {y}), w * h - 2)).{self.one('x', 'y')}",
            f"own[{self.number(0, FIELDS - 1)}]",
            f"cells[AT(x, y)].{self.one('a', 'd', 'c[1]', 'c[x & 1]')}",
            f"kept[abs({self.small(1)}) % 3]",
            f"read_imageui(picture, {self.one('edge', 'border')}, {at}).{self.one(*'xyzw')}",
            f"get_{self.one(*QUERIES)}({self.number(0, 1)})",
        )

    def lanes(self, depth=2):
        """A uchar4."""
        if depth == 0:
            place = f"AT({self.inside('x', 'w')}, y)"
            return self.one(
                "tint",
                "tint.wzxx",
                f"(uchar4)({self.small(1)})",
                f"vload4({place}, (__global const uchar *)in)",
                f"((__global const uchar4 *)in)[{place}]",
            )
        a, b = self.lanes(depth - 1), self.lanes(depth - 1)
        return self.one(
            *(f"({a} {sign} {b})" for sign in "+-*^"),
            f"({a} >> {b})",
            f"(~{a} / (uchar)3)",
            f"{self.one('min', 'add_sat', 'abs_diff')}({a}, {b})",
            f"({a} > {b} ? {a} : tint)",
            f"select({a}, tint, {b})",
            f"({self.test(0)} ? {a} : {b})",
            f"convert_uchar4_sat(convert_int4({a}) * 3 - 200 + (convert_int4(tint) < 9))",
            f"convert_uchar4_sat_rte(clamp(convert_float4({a}) * 0.7f + real, 3.0f, 200.0f))",
            f"(uchar4)(({a}).lo, ({b}).s31)",
        )

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def loop(self, depth):
        i, start, turns = self.name(), self.small(1), self.one(0, 2, 3, 3, 12, 36 // depth**2)
        head = self.one(
            f"int {i} = 0; {i} < {turns}; {i}++",
            f"int {i} = -r; {i} <= r; ++{i}",
            f"int {i} = x - r; {i} < x + {turns}; {i} += {self.number(1, 3)}",
            f"int {i} = max(0, y - r); {i} < min(y + r + 1, h); {i}++",
            f"int {i} = {turns}; {i} > 0 && {i} + x > 2; {i}--",
            f"int {i} = 8; {i}; {i} >>= 1",
            f"int {i} = {start} % 4; {i} < 5u; {i}++",
        )
        walker = self.name()
        body = self.block(depth - 1, True, [i, walker])
        step = f"{walker} -= {self.number(1, 3)}"
        return f"int {walker} = {start}; " + self.one(
            f"for ({head}, {step}) {body}",
            f"for ({head}) {{ {body} {step}; }}",
            f"int {i} = 0; do {{ {i}++; {body} }} while ({i} < {turns});",
            f"int {i} = {turns}; while ({i}--) {body}",
        )

    def simple(self, in_loop):
        field, name = self.number(0, FIELDS - 2), self.name()
        exits = self.exits + ["break", "continue"] * in_loop or [""]
        if self.rng.random() < 0.2:
            text = f"int {name} = {self.small()} % 500;"
            self.integers.append(name)
            self.settable.append(name)
            return text
        if self.settable and self.rng.random() < 0.25:
            target = self.one(*self.settable)
            return self.one(
                f"{target} = {self.small()} % 500;",
                f"{target} += {self.number(-2, 2)};",
                f"sum += {target}++ * 3u;",
                f"if ({target} < 0) {target} = 0;",
            )
        return self.one(
            lambda: f"sum = sum * 3u + {self.value()};",
            lambda: f"sum ^= {self.value()};",
            lambda: f"{{ uint {name} = {self.value()}; stir(&stirred, {name}); }}",
            lambda: f"own[{field}] += {self.value()};",
            lambda: f"real = half_way(real, ({self.value()}) & 255) + {self.small(1)} * 0.3f;",
            lambda: f"real += {self.test()} ? real * 0.7f : 0.1f;",
            lambda: f"kept[abs({self.small(1)}) % 3] += sum;",
            lambda: f"vstore2((uint2)(sum, {self.value()}).yx + 1, 0, own + {field});",
            "{ Cell c = cells[AT(x, y)]; c.a += sum; c.b = real; cells[AT(x, y)] = c; }",
            "pair = pair.yx + (int2)(x, 1); sum += pair.x;",
            lambda: f"tint {self.one('=', '+=', '*=')} {self.lanes()};",
            lambda: f"((__global uchar4 *)own)[{field}].zy = ({self.lanes(1)}).even;",
            lambda: f"if ({self.test()}) {{ own[{field}] ^= sum; {self.one(*exits)}; }}",
        )

    def statement(self, depth, in_loop):
        def block():
            return self.block(depth - 1, in_loop)

        if depth == 0 or self.rng.random() < 0.55:
            return self.simple(in_loop)
        return self.one(
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: f"if ({self.test()}) {block()}",
            lambda: f"if ({self.test()}) {block()} else {block()}",
            lambda: (
                f"switch ({self.small(1)}) {{ case 1: {block()} case 2: {block()} break; "
                f"default: {block()} }}"
            ),
        )

    def block(self, depth, in_loop, counters=(), count=None):
        outer = list(self.integers), list(self.settable)
        self.integers += [*counters] * 2
        lines = [self.statement(depth, in_loop) for _ in range(count or self.number(1, 3))]
        self.integers, self.settable = outer
        return "{\n" + "\n".join(lines) + "\n}"

    def exchange(self):
        return f"""tile[get_local_id(1)][get_local_id(0)] = sum;
barrier(CLK_LOCAL_MEM_FENCE);
sum += tile[abs({self.small(1)}) % 2][abs({self.small(1)}) % 4];
barrier(CLK_LOCAL_MEM_FENCE);"""

    def kernel(self, cooperates):
        self.exits = [] if cooperates else ["return"]
        parts = [self.block(2, False, count=3), self.exchange() * cooperates]
        self.exits = ["return"]
        parts += [self.block(2, False, count=2)]
        return f"""{PRELUDE}
__kernel void k(__global const uint *in, __global uint *own, __global Cell *cells,
                __read_only image2d_t picture, int w, int h, int r) {{
int x = get_global_id(0), y = get_global_id(1);
{"__local uint tile[2][4];" if cooperates else "if (x >= w || y >= h) return;"}
own += AT(x, y) * {FIELDS};
own[0]++;
uint sum = 1, stirred = 2, kept[3] = {{x, 5}};
float real = 1.0f;
int2 pair = (int2)(y, r);
uchar4 tint = as_uchar4(own[1]);
{"".join(parts)}
own[{FIELDS - 1}] = sum + stirred + kept[1] + as_uint(real) + as_uint(tint);
}}"""


def random_layouts(rng, w, h):
    def shape(argument, rows):
        unit, row = rng.choice(rows)
        kind = rng.choice(["pitched", "transposed", "transposed"])
        block = rng.choice([0, 4]) if kind == "transposed" else 0
        return layout(argument, kind, unit, row, rng.choice([0, 3]), block)

    layouts = [
        shape(0, [(4, w), (4, w), (4, h), (4, 5), (8 - w % 2 * 4, 3)]),
        shape(1, [(4, FIELDS), (4, FIELDS * w), (8, FIELDS // 2)]),
        shape(2, [(4, 4), (16, w), (4, 7)]),
        layout(3, "buffer"),
    ]
    return [each for each in layouts if rng.random() < 0.5]


def random_recipe(rng, w, h, cooperates):
    recipe = {
        "constants": rng.choice([[4, 5, 6], [4, 5, 6], [4, 5], [6], None]),
        "restricted": rng.random() < 0.7,
        "fixedGrid": rng.random() < 0.5,
        "layouts": random_layouts(rng, w, h),
        "local": rng.choice([None, [1, 1], [4, 2], [3, 1]]),
        "swapAxes": rng.random() < 0.2,
        "wide": rng.random() < 0.8,
    }
    if rng.random() < 0.8:
        recipe["manner"] = rng.choice(["loop", "lockstep", "unrolled"])
        recipe["block"] = rng.choice([[4, 1], [2, 2], [1, 3], [3, 2]])
        recipe["spread"] = recipe["manner"] == "unrolled" and rng.random() < 0.4
        if recipe["manner"] == "loop":
            recipe["block"] = rng.choice([[64, 2], [8, 1], [5, 3]])
    if cooperates:
        block = rng.choice([[4, 2], [4, 2], [2, 1], [1, 2], [4, 1], [1, 1]])
        local = [4 // block[0], 2 // block[1]] if block != [1, 1] else None
        manner = "lockstep" if block == [4, 2] and rng.random() < 0.8 else "unrolled"
        recipe |= {"block": block, "local": local, "manner": manner, "swapAxes": False}
    return recipe


def check(seed, recipes=3):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    cooperates = seed % 4 == 3
    w, h = rng.choice([(16, 8), (20, 6), (12, 4) if cooperates else (13, 7)])

    def words(count):
        return numbers.integers(0, 2**32, count, np.uint32)

    pixels = numbers.integers(0, 256, (h, w, 4), np.uint8)
    picture = Image(pixels, cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    arguments = [words(w * h), words(w * h * FIELDS), words(w * h * 4), picture]
    arguments += map(np.int32, (w, h, rng.randint(0, 2)))
    grid, offset = (
        (-(-w // 4) * 4, -(-h // 2) * 2),
        rng.choice([None, None, None if cooperates else (1, 2)]),
    )
    case = Case(Writer(rng).kernel(cooperates), grid, arguments, (4, 2), offset)
    assert_same(case, *(random_recipe(rng, w, h, cooperates) for _ in range(recipes)))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for each_seed in range(first, first + count):
        print("seed", each_seed, flush=True)
        check(each_seed)
