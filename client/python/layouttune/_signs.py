"""Kernels get int8, int16 and int32 as unsigned bits unless asked otherwise, as in release 1.0.

This tells where a workload cannot want that, and warns where its source does not seem to know."""

import json
import re
import warnings
from typing import Any

from ._library import Json, Text, json_text, read_text

_SIGNED_NAMES = {1: "char", 2: "short", 4: "int"}
_COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_REALS = r"\b(float|double|half)|\d\.|\.\d"
_INTEGER = r"(?:char|short|int|long)"
_CAST_OF_ALL = rf"\s*(?:\(\s*{_INTEGER}\s*\)\s*(?:\(|\w+\s*\))|(?:as_|convert_){_INTEGER})"
_WRITE_WITHOUT_CAST = rf"\blt_write\s*\(\s*(\w+)\s*,[^,]*,(?!{_CAST_OF_ALL})"

# Release 1.0 had none of these, so no workload that holds one relies on getting bits.
_LATER_TYPES = ("i8", "i16", "i32", "i64", "u64")
_LATER_PARAMETERS = r"\bLT_(MINIMUM|MAXIMUM|ACCUMULATOR|OUT_PARTIAL)\s*\("


def _code(source: Text | None) -> str:
    text = read_text(source) or ""
    return _COMMENTS.sub(" ", text if isinstance(text, str) else text.decode(errors="replace"))


def _arrays(manifest: Json | None) -> dict[str, dict[str, Any]]:
    text = json_text(manifest) or ""
    try:
        arrays = json.loads(text.encode() if isinstance(text, str) else text)["arrays"]
        return {name: dict(entry) for name, entry in arrays.items()}
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}  # the library says what is wrong with a manifest


def knows_signs(source: Text | None, manifest: Json | None) -> bool:
    return bool(re.search(_LATER_PARAMETERS, _code(source))) or any(
        "border" in entry or entry.get("type") in _LATER_TYPES
        for entry in _arrays(manifest).values()
    )


def warn_of_lost_signs(source: Text, manifest: Json | None, itemsize: int) -> None:
    """Only a type of the same size brings a sign back, and no negative float survives a write."""
    code, signed = _code(source), _SIGNED_NAMES[itemsize]
    restores = rf"\(\s*{signed}\s*\)[\s(]*|(?:as_|convert_){signed}\s*\(|\b{signed}\s+\w+\s*="
    reads = re.findall(rf"({restores})?\s*\blt_read\w*\s*\(\s*(\w+)", code)
    doubted = {array for cast, array in reads if not cast}
    if re.search(_REALS, code):
        doubted.update(re.findall(_WRITE_WITHOUT_CAST, code))
    typed = {name for name, entry in _arrays(manifest).items() if "type" in entry}
    if doubted - typed or not reads:
        warnings.warn(
            "the kernel takes signed integers as unsigned; give the Problem signed=True for their "
            "values, or signed=False to keep the bits",
            stacklevel=4,
        )
