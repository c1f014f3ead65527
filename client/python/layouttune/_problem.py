import dataclasses
import operator
import os
from collections.abc import Iterable, Mapping, Sequence

from numpy.typing import DTypeLike

from ._array import Array
from ._layout import ORDERS, STORAGES
from ._library import (
    Defines,
    Folders,
    Handle,
    Json,
    Text,
    axes,
    call,
    json_text,
    source_arguments,
)
from ._pixel import Shape, split_shape
from ._signs import knows_signs, warn_of_lost_signs

_EFFORTS = ("quick", "normal", "exhaustive")
_WIDTHS = (1, 2, 4, 8, 16)
_FEATURES = ("generated_kernels", "channel_blocks", "tiles", "swapped_axes")


def _index(what: str, choices: Sequence[object], value: object) -> int:
    if value not in choices:
        raise ValueError(f"unknown {what} {value!r}; use one of {', '.join(map(str, choices))}")
    return choices.index(value)


def _bits(what: str, choices: Sequence[object], values: object) -> int:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return sum({1 << _index(what, choices, value) for value in several})


def _baseline_text(baseline: Json) -> str | bytes | None:
    if isinstance(baseline, str) and baseline.lstrip().find("{") > 0:
        baseline = {"source": baseline}
    return json_text(baseline) if isinstance(baseline, Mapping) else os.fsencode(baseline)


class Problem:
    """A workload, the array that it runs over, and the layouts that the caller accepts.

    `pattern` names a built-in pattern, a workload that the daemon knows, or your own `source`,
    which like `manifest` is text, bytes or a pathlib.Path. `include_dirs` and `defines` are the
    source's -I and -D options. `pins` holds arrays, by name, to the layouts of ones that you have.
    `baseline` is the original kernel, for tuning to check and time against: its source, the path
    of that or of a recording, or a description.
    With `channels_last` the last axis of `shape` holds a pixel's channels, as in (1080, 1920, 3).
    """

    def __init__(
        self,
        pattern: str,
        shape: Shape,
        dtype: DTypeLike,
        *,
        channels_last: bool = False,
        source: Text | None = None,
        manifest: Json | None = None,
        include_dirs: Folders | None = None,
        defines: Defines | None = None,
        storages: str | Iterable[str] | None = None,
        orders: str | Iterable[str] | None = None,
        vector_widths: int | Iterable[int] | None = None,
        max_padding_percent: int | None = None,
        features: str | Iterable[str] | None = None,
        signed: bool | None = None,
        pins: Mapping[str, Array] | None = None,
        baseline: Json | None = None,
        passes: int = 0,
        effort: str | None = None,
        budget_ms: int = 0,
        accept_noisy: bool = False,
        weight: int = 1,
    ) -> None:
        extents, self._pixel = split_shape(shape, dtype, channels_last)
        if self._pixel.dtype.kind == "i" and self._pixel.dtype.itemsize < 8:
            as_bits = not (knows_signs(source, manifest) if signed is None else signed)
            self._pixel = dataclasses.replace(self._pixel, as_bits=as_bits)
        self._shape = shape
        self._bits_by_default = self._pixel.as_bits and signed is None
        self._check_signs(source, manifest)
        described = (self._pixel.element_type, self._pixel.channels, len(extents), axes(extents))
        self._handle = handle = Handle("problem_new", pattern, *described, free="problem_free")
        self._stages = [(pattern, source is not None, manifest)]
        if source is not None or manifest is not None or include_dirs or defines:
            code = source_arguments(source, include_dirs, defines)
            call("problem_set_source_with", handle, *code, json_text(manifest))
        if storages is not None:
            call("problem_set_storages", handle, _bits("storage", STORAGES, storages))
        if orders is not None:
            call("problem_set_orders", handle, _bits("order", ORDERS, orders))
        if vector_widths is not None:
            call("problem_set_vector_widths", handle, _bits("width", _WIDTHS, vector_widths))
        if max_padding_percent is not None:
            call("problem_set_max_padding", handle, max_padding_percent)
        if features is not None:
            chosen = _FEATURES if features == "all" else features
            call("problem_set_features", handle, _bits("feature", _FEATURES, chosen))
        for name, array in (pins or {}).items():
            if not isinstance(array, Array):
                raise TypeError(f"pin {name} to a layouttune.Array, such as one from Array.wrap()")
            call("problem_pin", handle, name, call("array_layout", array._handle))
        if baseline is not None:
            call("problem_set_baseline", handle, _baseline_text(baseline))
        if effort is not None or budget_ms:
            level = _index("effort", _EFFORTS, effort or "normal")
            call("problem_set_effort", handle, level, budget_ms)
        call("problem_set_accept_noisy", handle, bool(accept_noisy))
        call("problem_set_passes", handle, passes)
        call("problem_set_weight", handle, 0, weight)

    def add_stage(
        self,
        pattern: str,
        *,
        source: Text | None = None,
        manifest: Json | None = None,
        include_dirs: Folders | None = None,
        defines: Defines | None = None,
        weight: int = 1,
    ) -> "Problem":
        """Makes a pipeline: one more workload that reads the same array. Returns the problem."""
        if operator.index(weight) not in range(1, 2**32):
            raise ValueError(f"a stage's weight is a whole number from 1, not {weight!r}")
        code = source_arguments(source, include_dirs, defines)
        self._check_signs(source, manifest)
        call("problem_add_stage_with", self._handle, pattern, *code, json_text(manifest))
        self._stages.append((pattern, source is not None, manifest))
        call("problem_set_weight", self._handle, len(self._stages) - 1, weight)
        return self

    def _check_signs(self, source: Text | None, manifest: Json | None) -> None:
        if self._bits_by_default and source is not None:
            warn_of_lost_signs(source, manifest, self._pixel.dtype.itemsize)
