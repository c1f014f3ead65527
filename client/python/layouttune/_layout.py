from dataclasses import dataclass, field

from ._library import call

STORAGES = ("buffer", "image", "image_buffer", "image_from_buffer")
ORDERS = ("interleaved", "padded", "planar")
_CHANNEL_AXIS = 4


@dataclass(frozen=True)
class Layout:
    """Where an array's elements lie. `extents` and `stride_bytes` leave out the channels.

    `blocks` has (size, stride in bytes) for each axis that tiles or channel blocks split, by its
    place in `extents` or as "channels". Index i then adds i % size times the axis's own stride, and
    i // size times this one.
    """

    storage: str
    order: str
    extents: tuple[int, ...]
    channels: int
    stride_bytes: tuple[int, ...]
    channel_stride_bytes: int
    size_bytes: int
    offset_bytes: int = 0
    blocks: dict[int | str, tuple[int, int]] = field(default_factory=dict, hash=False)


def read_layout(pointer: int) -> Layout:
    slowest_first = range(call("layout_rank", pointer))[::-1]
    names: list[tuple[int | str, int]] = [*enumerate(slowest_first), ("channels", _CHANNEL_AXIS)]
    return Layout(
        storage=STORAGES[call("layout_storage", pointer).bit_length() - 1],
        order=ORDERS[call("layout_order", pointer).bit_length() - 1],
        extents=tuple(call("layout_extent", pointer, axis) for axis in slowest_first),
        channels=call("layout_channels", pointer),
        stride_bytes=tuple(call("layout_stride_bytes", pointer, axis) for axis in slowest_first),
        channel_stride_bytes=call("layout_channel_stride_bytes", pointer),
        size_bytes=call("layout_size_bytes", pointer),
        offset_bytes=call("layout_offset_bytes", pointer),
        blocks={
            name: (size, call("layout_block_stride_bytes", pointer, axis))
            for name, axis in names
            if (size := call("layout_block_size", pointer, axis))
        },
    )
