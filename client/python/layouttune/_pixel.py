"""How NumPy's dtypes and axes correspond to the library's element types and channels."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

# In the order of ltune_type.
_ELEMENTS = ("u1", "u2", "u4", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u8")
_KINDS = {"b": "u", "i": "u", "c": "f"}

Shape = int | Sequence[int]


def as_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, np.atleast_1d(np.asarray(shape, dtype=object))))


@dataclass(frozen=True)
class Pixel:
    """One pixel on the host. Its `shape` is (), or that of a last axis of channels."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def parts(self) -> int:
        """A complex number takes two channels."""
        return 2 if self.dtype.kind == "c" else 1

    @property
    def channels(self) -> int:
        return self.parts * (self.shape[0] if self.shape else 1)

    @property
    def element_type(self) -> int:
        kind = _KINDS.get(self.dtype.kind, self.dtype.kind)
        element = f"{kind}{self.dtype.itemsize // self.parts}"
        if element not in _ELEMENTS:
            raise TypeError(
                f"dtype {self.dtype} is not supported; use an integer, bool, "
                "float16, float32, float64, complex64 or complex128"
            )
        return _ELEMENTS.index(element)

    def for_array(self, element_type: int, channels: int) -> "Pixel":
        """The pixel of one of a workload's arrays, where this one is the problem's."""
        if (element_type, channels) == (self.element_type, self.channels):
            return self
        same = element_type == self.element_type and self.parts == 1
        dtype = self.dtype if same else np.dtype(_ELEMENTS[element_type])
        return Pixel(dtype, (channels,) if channels > 1 else ())


def split_shape(
    shape: Shape, dtype: DTypeLike, channels_last: bool
) -> tuple[tuple[int, ...], Pixel]:
    """A NumPy array's extents in pixels, and its pixel."""
    whole = as_shape(shape)
    rank = len(whole) - channels_last
    return whole[:rank], Pixel(np.dtype(dtype).newbyteorder("="), whole[rank:])
