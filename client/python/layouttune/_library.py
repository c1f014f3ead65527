"""Calls into liblayouttune."""

import ctypes
import functools
import itertools
import json
import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._bundle import IS_WHEEL, LIBRARY

Text = str | bytes | os.PathLike[str]
Folder = str | os.PathLike[str]
Folders = Folder | Iterable[Folder]
Defines = Mapping[str, object] | Iterable[str]
Json = Text | Mapping[str, Any]

_TYPES = {
    "v": None,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "q": ctypes.c_int64,
    "Q": ctypes.c_uint64,
    "z": ctypes.c_size_t,
    "d": ctypes.c_double,
    "s": ctypes.c_char_p,
    "p": ctypes.c_void_p,
}
_RANGES = {"u": range(2**32), "q": range(-(2**63), 2**63), "Q": range(2**64)}

# The result's letter and then the parameters', as in layouttune.h. A result "i" is a status.
_SIGNATURES = {
    "error": "s",
    "version": "s",
    "problem_new": "isuuupp",
    "problem_free": "vp",
    "problem_set_source_with": "ipssps",
    "problem_set_storages": "ipu",
    "problem_set_orders": "ipu",
    "problem_set_vector_widths": "ipu",
    "problem_set_max_padding": "ipu",
    "problem_set_features": "ipu",
    "problem_set_baseline": "ips",
    "problem_pin": "ipsp",
    "problem_set_passes": "ipQ",
    "problem_set_effort": "ipuu",
    "problem_set_accept_noisy": "ipu",
    "problem_add_stage_with": "ipsssps",
    "problem_set_weight": "ipuu",
    "query": "ippp",
    "submit": "ippp",
    "tune_cancellable": "ippip",
    "answer_new": "ippsp",
    "answer_free": "vp",
    "answer_source": "up",
    "answer_note": "sp",
    "answer_recipe": "sp",
    "answer_build_options": "sp",
    "answer_vector_width": "up",
    "answer_work_group": "zpu",
    "answer_stage": "ppu",
    "answer_array_name": "spu",
    "answer_layout": "pps",
    "answer_time_ns": "Qp",
    "answer_plain_ns": "Qp",
    "answer_baseline_ns": "Qp",
    "answer_conversion_ns": "Qp",
    "answer_break_even_passes": "Qp",
    "layout_type": "up",
    "layout_channels": "up",
    "layout_rank": "up",
    "layout_extent": "Qpu",
    "layout_storage": "up",
    "layout_order": "up",
    "layout_stride_bytes": "Qpu",
    "layout_channel_stride_bytes": "Qp",
    "layout_size_bytes": "Qp",
    "layout_offset_bytes": "Qp",
    "layout_block_size": "Qpu",
    "layout_block_stride_bytes": "Qpu",
    "array_wrap": "ippuuupQpp",
    "array_wrap_image": "ippp",
    "array_view": "ipup",
    "array_new": "ippsp",
    "array_new_custom": "ipuuupsp",
    "array_free": "vp",
    "array_layout": "pp",
    "array_memory": "pp",
    "array_upload_region": "ippppp",
    "array_download_region": "ippppp",
    "enqueue_upload": "ippppppupp",
    "enqueue_download": "ippppppupp",
    "enqueue_fill": "ipppppupp",
    "enqueue_copy": "ippppppupp",
    "enqueue_kernel": "ipppupp",
    "kernel_build_with": "ippsspp",
    "kernel_free": "vp",
    "kernel_set_real": "ipsd",
    "kernel_set_values": "ipsupu",
    "kernel_scalar_name": "spu",
    "kernel_arrays": "ipsupp",
}


class Error(OSError):
    """A call that the library refused. `errno` is its code and `strerror` its sentence."""


@functools.cache
def _load() -> dict[str, Any]:
    try:
        library = ctypes.CDLL(str(LIBRARY) if IS_WHEEL else LIBRARY.name)
    except OSError as error:
        remedy = "install layouttune's library, or add its folder to LD_LIBRARY_PATH"
        raise OSError(f"{error}; {remedy}") from None
    functions = {name: getattr(library, f"ltune_{name}") for name in _SIGNATURES}
    for name, signature in _SIGNATURES.items():
        functions[name].restype = _TYPES[signature[0]]
        functions[name].argtypes = [_TYPES[letter] for letter in signature[1:]]
    return functions


def _argument(letter: str, value: Any) -> Any:
    """Refuses what ctypes would silently cut short."""
    if letter in _RANGES:
        allowed = _RANGES[letter]
        if operator.index(value) not in allowed:
            raise ValueError(f"{value} must be from {allowed[0]} to {allowed[-1]}")
        return operator.index(value)
    if letter != "s" or value is None:
        return value
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if not isinstance(value, bytes):
        raise TypeError(f"expected text, not {type(value).__name__}")
    if b"\0" in value:
        raise ValueError("the text holds a NUL character; was a UTF-16 file read as UTF-8?")
    return value


def call(name: str, *arguments: Any) -> Any:
    """Calls ltune_NAME, and raises Error if it fails."""
    signature = _SIGNATURES[name]
    result = _load()[name](*map(_argument, signature[1:], arguments))
    if signature[0] == "i" and result < 0:
        raise Error(-result, call("error"))
    return result.decode(errors="replace") if isinstance(result, bytes) else result


def call_unchecked(name: str, *arguments: Any) -> None:
    """The same for a call that gives a status, and whose arguments ctypes cannot cut short."""
    if (status := _load()[name](*arguments)) < 0:
        raise Error(-status, call("error"))


class Handle:
    """What a call returns through its last parameter. It is freed with its last reference."""

    def __init__(self, name: str, *arguments: Any, free: str) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        call(name, *arguments, ctypes.byref(self._as_parameter_))
        # At exit the driver may be gone already.
        weakref.finalize(self, call, free, self._as_parameter_).atexit = False


def until_null(get: Callable[[int], Any]) -> Iterator[Any]:
    return itertools.takewhile(lambda value: value is not None, map(get, itertools.count()))


def axes(values: Iterable[int]) -> Any:
    """A C array in the library's order, fastest axis first."""
    checked = [_argument("Q", value) for value in values]
    return (ctypes.c_uint64 * len(checked))(*reversed(checked))


def read_text(value: Text | None) -> str | bytes | None:
    """A string is the text itself, and a path names a file that holds it."""
    if isinstance(value, os.PathLike):
        return Path(value).read_bytes()
    if isinstance(value, str) and "\n" not in value and value.endswith((".cl", ".json")):
        raise ValueError(f"{value!r} is a file's name; pass its text, or pathlib.Path({value!r})")
    return value


def _define(name: str, value: object) -> str:
    if "=" in name:
        raise ValueError(f"{name!r} is not a macro's name")
    if isinstance(value, bool | np.bool_):
        value = int(value)
    return name if value is None else f"{name}={value!s}"


def source_arguments(
    source: Text | None, include_dirs: Folders | None, defines: Defines | None
) -> tuple[str | bytes | None, bytes | None, Any]:
    """The source, path and options of the calls that end in _with."""
    path = os.fsencode(source) if isinstance(source, os.PathLike) else None
    if include_dirs is None and defines is None:
        return read_text(source), path, None
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    if isinstance(defines, Mapping):
        defines = [_define(name, value) for name, value in defines.items()]
    pairs: list[tuple[str, str | bytes]] = [("-I", os.fsencode(f)) for f in include_dirs or ()]
    pairs += [("-D", text) for text in ([defines] if isinstance(defines, str) else defines or ())]
    options = [_argument("s", word) for pair in pairs for word in pair]
    return read_text(source), path, (ctypes.c_char_p * (len(options) + 1))(*options, None)


def _from_numpy(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def json_text(value: Json | None) -> str | bytes | None:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), default=_from_numpy)
    return read_text(value)


def library_version() -> str:
    return str(call("version"))
