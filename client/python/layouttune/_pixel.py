"""How NumPy's dtypes and axes correspond to the library's element types and channels."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

# In the order of ltune_type.
ELEMENTS = ("u1", "u2", "u4", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u8")
_KINDS = {"b": "u", "c": "f"}

Shape = int | Sequence[int]


def as_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, np.atleast_1d(np.asarray(shape, dtype=object))))


def vector_fields(dtype: np.dtype[Any]) -> list[str]:
    """The lanes of a vector dtype such as pyopencl.cltypes.float3, or none for any other."""
    lanes = [name for name in dtype.names or () if not name.startswith("padding")]
    fields: Any = dtype.fields
    first = fields[lanes[0]][0] if lanes else None
    in_order = first is not None and all(
        fields[name][:2] == (first, place * first.itemsize) for place, name in enumerate(lanes)
    )
    return lanes if in_order else []


def other_sign(element_type: int) -> int:
    """The integer type of the same size and the other sign."""
    name = ELEMENTS[element_type]
    return ELEMENTS.index(name.translate(str.maketrans("iu", "ui")))


@dataclass(frozen=True)
class Pixel:
    """One pixel on the host. Its `shape` is (), or that of a last axis of channels."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    as_bits: bool = False  # signed integers reach the kernel unsigned

    @property
    def parts(self) -> int:
        """A complex number takes two channels."""
        return 2 if self.dtype.kind == "c" else 1

    @property
    def channels(self) -> int:
        return self.parts * (self.shape[0] if self.shape else 1)

    @property
    def element_type(self) -> int:
        kind = "u" if self.as_bits else _KINDS.get(self.dtype.kind, self.dtype.kind)
        element = f"{kind}{self.dtype.itemsize // self.parts}"
        if element not in ELEMENTS:
            raise TypeError(
                f"dtype {self.dtype} is not supported; use an integer, bool, "
                "float16, float32, float64, complex64 or complex128"
            )
        return ELEMENTS.index(element)

    def for_array(self, element_type: int, channels: int) -> "Pixel":
        """The pixel of one of a workload's arrays, where this one is the problem's."""
        if (element_type, channels) == (self.element_type, self.channels):
            return self
        same = element_type == self.element_type and self.parts == 1
        dtype = self.dtype if same else np.dtype(ELEMENTS[element_type])
        return Pixel(dtype, (channels,) if channels > 1 else (), same and self.as_bits)


def split_shape(
    shape: Shape, dtype: DTypeLike, channels_last: bool
) -> tuple[tuple[int, ...], Pixel]:
    """A NumPy array's extents in pixels, and its pixel."""
    whole = as_shape(shape)
    rank = len(whole) - channels_last
    return whole[:rank], Pixel(np.dtype(dtype).newbyteorder("="), whole[rank:])
