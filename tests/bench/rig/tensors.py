"""The application kernels and running sums in PyTorch, indexed [z,] y, x, channel."""

from collections.abc import Callable

import torch
from torch import Tensor


def near(picture: Tensor, *offsets: int) -> Tensor:
    """Shifted by dx, dy and dz, with edges clamped. The compiler makes indexes of this."""
    for axis, offset in enumerate(offsets):
        if offset:
            extent = picture.shape[-2 - axis]
            index = (torch.arange(extent, device=picture.device) + offset).clamp(0, extent - 1)
            picture = picture.index_select(-2 - axis, index)
    return picture


def counting(picture: Tensor, axis: int) -> Tensor:
    """0, 1, 2 and so on along one of the last three axes."""
    numbers = torch.arange(picture.shape[axis], device=picture.device, dtype=torch.int32)
    return numbers.reshape(-1, *[1] * (-1 - axis))


def total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])


def wide(src: Tensor) -> Tensor:
    return (total([(8 - abs(d)) * near(src, d).int() for d in range(-7, 8)]) + 32 >> 6).byte()


def tall(src: Tensor) -> Tensor:
    return (total([(8 - abs(d)) * near(src, 0, d).int() for d in range(-7, 8)]) + 32 >> 6).byte()


def demosaic(src: Tensor) -> Tensor:
    own = src.int()
    across, down = near(own, -1) + near(own, 1), near(own, 0, -1) + near(own, 0, 1)
    corners = total([near(own, dx, dy) for dx in (-1, 1) for dy in (-1, 1)])
    x, y, pick = counting(src, -2), counting(src, -3), torch.where
    odd_x, odd_y = x % 2 == 1, y % 2 == 1
    red = pick(odd_y, pick(odd_x, corners >> 2, down >> 1), pick(odd_x, across >> 1, own))
    green = pick((x + y) % 2 == 0, across + down >> 2, own)
    blue = pick(odd_y, pick(odd_x, own, across >> 1), pick(odd_x, down >> 1, corners >> 2))
    return torch.cat([red.byte(), green.byte(), blue.byte()], -1)


def warp(src: Tensor, flow: Tensor) -> Tensor:
    whole = (4 * flow).floor()
    right, below = (4 * flow - whole).split(1, -1)
    x, y = counting(src, -2) + whole[..., :1].int(), counting(src, -3) + whole[..., 1:].int()

    def at(dx: int, dy: int) -> Tensor:
        return src[(y + dy).clamp(0, src.shape[0] - 1), (x + dx).clamp(0, src.shape[1] - 1), 0]

    upper, lower = ((1 - right) * at(0, dy) + right * at(1, dy) for dy in (0, 1))
    return (1 - below) * upper + below * lower


def star(src: Tensor) -> Tensor:
    def ring(r: int) -> Tensor:
        return total([near(src, *[0] * axis, step) for axis in range(3) for step in (-r, r)])

    return 0.25 * src + 0.1 * ring(1) + 0.025 * ring(2)


def depthwise(src: Tensor) -> Tensor:
    taps = [(i + 1) * near(src, i % 3 - 1, i // 3 - 1) for i in range(9)]
    return total(taps) * (counting(src, -1) + 1)


def pool(src: Tensor) -> Tensor:
    upper, lower = (torch.maximum(src[dy::2, ::2], src[dy::2, 1::2]) for dy in (0, 1))
    return torch.maximum(upper, lower)


def fluid(src: Tensor) -> Tensor:
    f = [near(src[..., i : i + 1], 1 - i % 3, 1 - i // 3) for i in range(9)]
    density = total(f)
    ux = total([(i % 3 - 1) * f[i] for i in range(9)]) / density
    uy = total([(i // 3 - 1) * f[i] for i in range(9)]) / density

    def relaxed(i: int) -> Tensor:
        weight = 4 / 9 if i == 4 else 1 / 9 if i % 2 else 1 / 36
        along = (i % 3 - 1) * ux + (i // 3 - 1) * uy
        shape = 1 - 1.5 * (ux * ux + uy * uy) + along * (3 + 4.5 * along)
        return 0.25 * f[i] + 0.75 * weight * density * shape

    return torch.cat([relaxed(i) for i in range(9)], -1)


def blend(src: Tensor, under: Tensor) -> Tensor:
    alpha = src[..., 3:].int()
    return (alpha * src + (256 - alpha) * under >> 8).byte()


def gradient(src: Tensor) -> Tensor:
    return torch.cat([near(src, 1) - near(src, -1), near(src, 0, 1) - near(src, 0, -1)], -1)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{f.__name__: f for f in (wide, tall, demosaic, warp, star, depthwise, pool, fluid)},
    **{f.__name__: f for f in (blend, gradient)},
    "integral": lambda src: src.cumsum(0, dtype=torch.int32),
    "tensor": lambda src: ((src.int() - 100 - 10 * counting(src, -1)) / 64).half(),
    "turn": lambda src: (255 - src).transpose(0, 1).contiguous(),
    **dict.fromkeys(("row", "row_tolerant"), lambda src: src.cumsum(1)),
    **dict.fromkeys(("column", "column_tolerant"), lambda src: src.cumsum(0)),
}
