import ctypes
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._commands import Events, History, Queue, enqueue, wait_for_earlier
from ._layout import Layout, read_layout
from ._library import Handle, Json, axes, call, json_text
from ._pixel import Pixel, Shape, as_shape, other_sign, split_shape
from ._wrap import wrap_array, wrap_buffer, wrap_image

_serials = itertools.count()


class Array:
    """An array on the device, from Answer.array(), Array.custom() or Array.wrap().

    A region's `origin` and `extents` are in pixels, and leave out the channels. A command starts
    after the events of `wait_for` and after this package's earlier commands on the array. It runs
    on `queue`, which is any of the context, or by default on the array's own.
    """

    def __init__(self, handle: Handle, problem_pixel: Pixel, queue: cl.CommandQueue) -> None:
        pointer = call("array_layout", handle)
        self.layout: Layout = read_layout(pointer)
        self.queue = queue
        self._queue = Queue(queue)
        self._handle = handle
        self._serial = next(_serials)
        self._element_type: int = call("layout_type", pointer)
        self._pixel = problem_pixel.for_array(self._element_type, self.layout.channels)
        self.dtype = self._pixel.dtype
        self.shape = self.layout.extents + self._pixel.shape
        self._history = History(self._queue)
        self._wrapped: Any = None  # a pool takes memory back when PyOpenCL's object goes
        self._other_sign: Handle | None = None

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
        return cls(Handle("array_new_custom", *arguments, free="array_free"), pixel, queue)

    @classmethod
    def wrap(
        cls,
        memory: pyopencl.array.Array | cl.MemoryObjectHolder,
        channels_last: bool = False,
        *,
        queue: cl.CommandQueue | None = None,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        offset: int = 0,
        strides: Sequence[int] | None = None,
    ) -> "Array":
        """The same memory, with no copy: a PyOpenCL array or view, a cl.Image or a cl.Buffer.

        The last two need a `queue`. A buffer also needs `shape` and `dtype`, and may have an
        `offset` and `strides` in bytes.
        """
        is_array = isinstance(memory, pyopencl.array.Array)
        if not is_array and not isinstance(memory, cl.MemoryObjectHolder):
            raise TypeError(
                f"cannot wrap {type(memory).__name__}; pass a PyOpenCL array, buffer or image, "
                "or upload host data to Answer.array()"
            )
        if queue is None and (not is_array or (queue := memory.queue) is None):
            raise TypeError("this memory has no queue of its own; pass queue=")
        Queue(queue)
        if not is_array and memory.type == cl.mem_object_type.BUFFER:
            if shape is None or dtype is None:
                raise TypeError("a buffer does not say what it holds; pass shape= and dtype=")
            made = wrap_buffer(queue, memory, shape, dtype, channels_last, offset, strides)
        elif shape is not None or dtype is not None or offset or strides is not None:
            raise TypeError(
                "only a cl.Buffer takes shape, dtype, offset and strides; slice instead"
            )
        else:
            made = (
                wrap_array(queue, memory, channels_last) if is_array else wrap_image(queue, memory)
            )
        array = cls(*made, queue)
        array._wrapped = memory
        if is_array:
            array._history = History(array._queue, memory.events)
        return array

    def to_pyopencl(self, *, strided: bool = False) -> pyopencl.array.Array:
        """The same memory as a PyOpenCL array where it is packed or was one, and else a copy.

        With `strided`, also a buffer with gaps or planes is shared. Few of PyOpenCL's own
        operations take such an array.
        """
        layout, pixel = self.layout, self._pixel
        if isinstance(self._wrapped, pyopencl.array.Array) and (
            strided or self._wrapped.flags.forc
        ):
            return self._wrapped
        step = layout.channel_stride_bytes * pixel.parts
        if (
            layout.storage == "buffer"
            and not layout.blocks
            and (pixel.parts == 1 or step == self.dtype.itemsize)
        ):
            view = pyopencl.array.Array(
                self.queue,
                self.shape,
                self.dtype,
                data=self.memory
                if self._wrapped is None
                else getattr(self._wrapped, "base_data", self._wrapped),
                offset=layout.offset_bytes,
                strides=layout.stride_bytes + (step,) * len(pixel.shape),
                events=self.events,
            )
            if strided or view.flags.c_contiguous:
                return view
        packed = pyopencl.array.empty(self.queue, self.shape, self.dtype)
        Array.wrap(packed, bool(pixel.shape)).copy_from(self)
        return packed

    @property
    def events(self) -> list[cl.Event]:
        """What your own commands must wait for before they read `memory`."""
        return self._history.writes

    @property
    def memory(self) -> cl.MemoryObject:
        """The cl.Buffer or cl.Image, for kernels that do their own indexing."""
        return cl.MemoryObject.from_int_ptr(call("array_memory", self._handle))

    def upload(
        self,
        host: NDArray[Any],
        *,
        origin: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> "Array":
        """Copies `host` in and waits: all of it, or the region at `origin`. Returns the array."""
        if queue is not None:
            self.enqueue_upload(host, origin=origin, wait_for=wait_for, queue=queue).wait()
            return self
        extents = self._host_extents(host, whole=origin is None)
        wait_for_earlier(self._queue, self._history, True, wait_for)
        host = self._addressable(host)
        call("array_upload_region", *self._transfer(host, origin, extents))
        return self

    def enqueue_upload(
        self,
        host: NDArray[Any],
        *,
        origin: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> cl.Event:
        """As upload(), without waiting. Leave `host` unchanged until the event is complete."""
        extents = self._host_extents(host, whole=origin is None)
        host = self._addressable(host)
        arguments = self._transfer(host, origin, extents)
        return enqueue(
            "enqueue_upload",
            self._queue.unless(queue),
            arguments,
            wait_for,
            [(self._history, True)],
            host,
        )

    def download(
        self,
        out: NDArray[Any] | None = None,
        *,
        origin: Shape | None = None,
        extents: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> NDArray[Any]:
        """The whole array or a region, in `out` or in a new NumPy array."""
        if out is None:
            out = np.empty(self._region_extents(origin, extents) + self._pixel.shape, self.dtype)
        found = self._out_extents(out, origin, extents)
        if not self._is_addressable(out):
            out[...] = self.download(origin=origin, extents=found, wait_for=wait_for, queue=queue)
        elif queue is not None:
            self.enqueue_download(
                out, origin=origin, extents=found, wait_for=wait_for, queue=queue
            ).wait()
        else:
            wait_for_earlier(self._queue, self._history, False, wait_for)
            call("array_download_region", *self._transfer(out, origin, found))
        return out

    def enqueue_download(
        self,
        out: NDArray[Any],
        *,
        origin: Shape | None = None,
        extents: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> cl.Event:
        """As download(), without waiting. `out` is filled once the event is complete."""
        arguments = self._transfer(out, origin, self._out_extents(out, origin, extents))
        if not self._is_addressable(out):
            raise ValueError("the device cannot write to `out` as it lies; use download()")
        return enqueue(
            "enqueue_download",
            self._queue.unless(queue),
            arguments,
            wait_for,
            [(self._history, False)],
            out,
        )

    def fill(
        self,
        value: ArrayLike,
        *,
        origin: Shape | None = None,
        extents: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> "Array":
        """Sets the array or a region to one number, or one for each channel. Returns the array."""
        pixel = np.full(self._pixel.shape, value, self.dtype)
        arguments = (self._handle, self._axes(origin), self._axes(extents), pixel.ctypes.data)
        enqueue(
            "enqueue_fill", self._queue.unless(queue), arguments, wait_for, [(self._history, True)]
        )
        return self

    def copy_from(
        self,
        other: "Array",
        *,
        origin: Shape | None = None,
        other_origin: Shape | None = None,
        extents: Shape | None = None,
        wait_for: Events = None,
        queue: cl.CommandQueue | None = None,
    ) -> "Array":
        """Copies on the device, whatever the two layouts are. Returns the array."""
        if not isinstance(other, Array):
            raise TypeError(
                f"cannot copy from {type(other).__name__}; use upload() or Array.wrap()"
            )
        if other.dtype != self.dtype:
            raise TypeError(f"cannot copy {other.dtype} into an array of {self.dtype}")
        source = (other._as_type(self._element_type), other._axes(other_origin))
        arguments = (self._handle, self._axes(origin), *source, self._axes(extents))
        uses = [(other._history, False), (self._history, True)]
        if queue is None and wait_for is None:
            wait_for = self._queue.after([other._queue])
        enqueue("enqueue_copy", self._queue.unless(queue), arguments, wait_for, uses)
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on the device cannot be viewed without a copy")
        return np.asarray(self.download(), dtype)

    def __repr__(self) -> str:
        return f"<Array {self.dtype} {self.shape} in {self.layout.order} {self.layout.storage}>"

    def _as_type(self, element_type: int) -> Handle:
        """A kernel may take signed integers as values or as bits."""
        if self.dtype.kind != "i" or element_type != other_sign(self._element_type):
            return self._handle
        if self._other_sign is None:
            self._other_sign = Handle("array_view", self._handle, element_type, free="array_free")
        return self._other_sign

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

    def _out_extents(
        self, out: NDArray[Any], origin: Shape | None, extents: Shape | None
    ) -> tuple[int, ...]:
        found = self._host_extents(out, whole=origin is None and extents is None)
        if extents is not None and as_shape(extents) != found:
            raise ValueError(f"out has the extents {found}, not {extents}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        return found

    def _addressable(self, host: NDArray[Any]) -> NDArray[Any]:
        return host if self._is_addressable(host) else np.ascontiguousarray(host, self.dtype)

    def _is_addressable(self, host: NDArray[Any]) -> bool:
        """Whether the bytes are the device's, and one stride leads from channel to channel."""
        scattered = self._pixel.parts == 2 and self._pixel.channels > 2
        return host.dtype.isnative and (not scattered or host.strides[-1] == host.itemsize)

    def _transfer(
        self, host: NDArray[Any], origin: Shape | None, extents: tuple[int, ...]
    ) -> tuple[Any, ...]:
        """The arguments that all transfers share."""
        rank = len(extents)
        has_axis = self._pixel.shape and self._pixel.parts == 1
        channel_stride = host.strides[-1] if has_axis else host.itemsize // self._pixel.parts
        strides = (ctypes.c_int64 * (rank + 1))(*host.strides[:rank][::-1], channel_stride)
        region = (self._axes(origin), axes(extents))
        return self._handle, *region, host.ctypes.data, None if host.flags.c_contiguous else strides
