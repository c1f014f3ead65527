import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._library import Handle, Json, axes, call, json_text
from ._pixel import Pixel, Shape, as_shape, split_shape
from ._problem import ORDERS, STORAGES


@dataclass(frozen=True)
class Layout:
    """Where an array's elements lie. `extents` and `stride_bytes` leave out the channels."""

    storage: str
    order: str
    extents: tuple[int, ...]
    channels: int
    stride_bytes: tuple[int, ...]
    channel_stride_bytes: int
    size_bytes: int


def read_layout(pointer: int) -> Layout:
    slowest_first = range(call("layout_rank", pointer))[::-1]
    return Layout(
        storage=STORAGES[call("layout_storage", pointer).bit_length() - 1],
        order=ORDERS[call("layout_order", pointer).bit_length() - 1],
        extents=tuple(call("layout_extent", pointer, axis) for axis in slowest_first),
        channels=call("layout_channels", pointer),
        stride_bytes=tuple(call("layout_stride_bytes", pointer, axis) for axis in slowest_first),
        channel_stride_bytes=call("layout_channel_stride_bytes", pointer),
        size_bytes=call("layout_size_bytes", pointer),
    )


class Array:
    """An array on the device, from Answer.array() or Array.custom().

    A region's `origin` and `extents` are in pixels, and leave out the channels.
    """

    def __init__(self, handle: Handle, problem_pixel: Pixel) -> None:
        pointer = call("array_layout", handle)
        self.layout = read_layout(pointer)
        self._handle = handle
        self._pixel = problem_pixel.for_array(call("layout_type", pointer), self.layout.channels)
        self.dtype = self._pixel.dtype
        self.shape = self.layout.extents + self._pixel.shape

    @classmethod
    def custom(
        cls,
        queue: cl.CommandQueue,
        shape: Shape,
        dtype: DTypeLike,
        recipe: Json | None = None,
        *,
        channels_last: bool = False,
    ) -> "Array":
        """Allocates with one array's recipe, such as {"storage": "buffer", "order": "planar"}."""
        extents, pixel = split_shape(shape, dtype, channels_last)
        described = (pixel.element_type, pixel.channels, len(extents), axes(extents))
        arguments = (queue.int_ptr, *described, json_text(recipe))
        return cls(Handle("array_new_custom", *arguments, free="array_free"), pixel)

    @property
    def memory(self) -> cl.MemoryObject:
        """The cl.Buffer or cl.Image, for kernels that do their own indexing."""
        return cl.MemoryObject.from_int_ptr(call("array_memory", self._handle))

    def upload(self, host: NDArray[Any], *, origin: Shape | None = None) -> "Array":
        """Copies `host` in: the whole array, or the region at `origin`. Returns the array."""
        extents = self._host_extents(host, whole=origin is None)
        if not self._is_addressable(host):
            host = np.ascontiguousarray(host, self.dtype)
        self._transfer("array_upload_region", host, origin, extents)
        return self

    def download(
        self,
        out: NDArray[Any] | None = None,
        *,
        origin: Shape | None = None,
        extents: Shape | None = None,
    ) -> NDArray[Any]:
        """The whole array or a region, in `out` or in a new NumPy array."""
        if out is None:
            out = np.empty(self._region_extents(origin, extents) + self._pixel.shape, self.dtype)
        found = self._host_extents(out, whole=origin is None and extents is None)
        if extents is not None and as_shape(extents) != found:
            raise ValueError(f"out has the extents {found}, not {extents}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        if self._is_addressable(out):
            self._transfer("array_download_region", out, origin, found)
        else:
            out[...] = self.download(origin=origin, extents=found)
        return out

    def fill(
        self, value: ArrayLike, *, origin: Shape | None = None, extents: Shape | None = None
    ) -> "Array":
        """Sets the array or a region to one number, or one for each channel. Returns the array."""
        pixel = np.full(self._pixel.shape, value, self.dtype)
        region = (self._axes(origin), self._axes(extents))
        call("array_fill", self._handle, *region, pixel.ctypes.data)
        return self

    def copy_from(
        self,
        other: "Array",
        *,
        origin: Shape | None = None,
        other_origin: Shape | None = None,
        extents: Shape | None = None,
    ) -> "Array":
        """Copies on the device, whatever the two layouts are. Returns the array."""
        if other.dtype != self.dtype:
            raise TypeError(f"cannot copy {other.dtype} into an array of {self.dtype}")
        if origin is None and other_origin is None and extents is None:
            call("array_copy", self._handle, other._handle)
        else:
            source = (other._handle, other._axes(other_origin))
            call(
                "array_copy_region", self._handle, self._axes(origin), *source, self._axes(extents)
            )
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on the device cannot be viewed without a copy")
        return np.asarray(self.download(), dtype)

    def __repr__(self) -> str:
        return f"<Array {self.dtype} {self.shape} in {self.layout.order} {self.layout.storage}>"

    def _per_axis(self, values: Shape) -> tuple[int, ...]:
        checked = as_shape(values)
        if len(checked) != len(self.layout.extents) or min(checked) < 0:
            raise ValueError(
                f"{values} must have one entry, not negative, for each of {self.layout.extents}"
            )
        return checked

    def _axes(self, values: Shape | None) -> Any:
        return None if values is None else axes(self._per_axis(values))

    def _region_extents(self, origin: Shape | None, extents: Shape | None) -> tuple[int, ...]:
        if extents is not None:
            return self._per_axis(extents)
        whole = self.layout.extents
        start = (0,) * len(whole) if origin is None else self._per_axis(origin)
        return tuple(max(end - first, 0) for first, end in zip(start, whole, strict=True))

    def _host_extents(self, host: NDArray[Any], whole: bool) -> tuple[int, ...]:
        rank = len(self.layout.extents)
        if not isinstance(host, np.ndarray):
            raise TypeError(f"expected a NumPy array, not {type(host).__name__}")
        if host.dtype.newbyteorder("=") != self.dtype:
            raise TypeError(f"the array holds {self.dtype}, not {host.dtype}; convert with astype")
        fits = host.ndim == len(self.shape) and host.shape[rank:] == self._pixel.shape
        if not fits or (whole and host.shape != self.shape):
            raise ValueError(f"the shape {host.shape} does not suit an array of {self.shape}")
        return tuple(host.shape[:rank])

    def _is_addressable(self, host: NDArray[Any]) -> bool:
        """Whether the bytes are the device's, and one stride leads from channel to channel."""
        scattered = self._pixel.parts == 2 and self._pixel.channels > 2
        return host.dtype.isnative and (not scattered or host.strides[-1] == host.itemsize)

    def _transfer(
        self, name: str, host: NDArray[Any], origin: Shape | None, extents: tuple[int, ...]
    ) -> None:
        rank = len(extents)
        has_axis = self._pixel.shape and self._pixel.parts == 1
        channel_stride = host.strides[-1] if has_axis else host.itemsize // self._pixel.parts
        strides = (ctypes.c_int64 * (rank + 1))(*host.strides[:rank][::-1], channel_stride)
        region = (self._axes(origin), axes(extents))
        call(
            name,
            self._handle,
            *region,
            host.ctypes.data,
            None if host.flags.c_contiguous else strides,
        )
