"""Describes memory that a PyOpenCL program has already."""

import ctypes
from collections.abc import Sequence

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.typing import DTypeLike

from ._library import Handle, axes, call
from ._pixel import ELEMENTS, Pixel, Shape, as_shape, split_shape, vector_fields


def wrap_buffer(
    queue: cl.CommandQueue,
    buffer: cl.MemoryObjectHolder,
    shape: Shape,
    dtype: DTypeLike,
    channels_last: bool,
    offset: int,
    strides: Sequence[int] | None,
) -> tuple[Handle, Pixel]:
    whole, dtype = as_shape(shape), np.dtype(dtype)
    if strides is None:
        strides = [dtype.itemsize * int(np.prod(whole[axis + 1 :])) for axis in range(len(whole))]
    steps = as_shape(strides)
    if len(steps) != len(whole):
        raise ValueError(f"the strides {steps} must have one entry for each axis of {whole}")
    if fields := vector_fields(dtype):
        if channels_last:
            raise ValueError("a vector dtype holds the channels itself; leave channels_last out")
        dtype, channels_last = np.empty(0, dtype)[fields[0]].dtype, True
        whole, steps = (*whole, len(fields)), (*steps, dtype.itemsize)
    if not dtype.isnative:
        raise TypeError(f"{dtype} is not in the device's byte order; upload it to an array instead")
    if len(whole) == channels_last:
        whole, steps = (1, *whole), (0, *steps)

    extents, pixel = split_shape(whole, dtype, channels_last)
    channel_stride = steps[-1] if channels_last else dtype.itemsize
    if pixel.parts == 2:
        if pixel.channels > 2 and channel_stride != dtype.itemsize:
            raise ValueError("a pixel's complex numbers must lie together; copy the view first")
        channel_stride = dtype.itemsize // 2
    listed = (ctypes.c_int64 * (len(extents) + 1))(*steps[: len(extents)][::-1], channel_stride)
    described = (pixel.element_type, pixel.channels, len(extents), axes(extents), offset, listed)
    return Handle("array_wrap", queue.int_ptr, buffer.int_ptr, *described, free="array_free"), pixel


def wrap_array(
    queue: cl.CommandQueue, array: pyopencl.array.Array, channels_last: bool
) -> tuple[Handle, Pixel]:
    if array.size == 0:
        raise ValueError(f"an array of shape {array.shape} has no memory; skip it")
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise TypeError("shared virtual memory cannot be wrapped; allocate the array as a buffer")
    place = (array.offset, array.strides)
    return wrap_buffer(queue, array.base_data, array.shape, array.dtype, channels_last, *place)


def wrap_image(queue: cl.CommandQueue, image: cl.MemoryObjectHolder) -> tuple[Handle, Pixel]:
    handle = Handle("array_wrap_image", queue.int_ptr, image.int_ptr, free="array_free")
    layout = call("array_layout", handle)
    channels = call("layout_channels", layout)
    dtype = np.dtype(ELEMENTS[call("layout_type", layout)])
    return handle, Pixel(dtype, (channels,) if channels > 1 else ())
