"""What programs built against this release rely on."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
HEADER = HERE.parents[1] / "client/layouttune.h"
BUILD = Path(os.environ.get("LAYOUTTUNE_BUILD", HERE.parents[1] / "build"))
LIBRARY = BUILD / "client/liblayouttune.so.1"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def symbols(which):
    lines = map(str.split, run("nm", "--dynamic", which, LIBRARY).splitlines())
    return {fields[-1] for fields in lines if fields[-2] != "A"}


def test_exports_are_the_kept_list_and_the_headers_calls():
    exported = symbols("--defined-only")
    assert exported == set((HERE / "symbols.txt").read_text().split())
    declared = set(re.findall(r"\b(ltune_\w+)\(", HEADER.read_text()))
    assert {symbol.partition("@")[0] for symbol in exported} == declared


def test_it_never_prints_exits_or_touches_signals():
    imported = {symbol.partition("@")[0] for symbol in symbols("--undefined-only")}
    assert "send" in imported
    assert not imported & {"stdout", "stderr", "puts", "printf", "exit", "signal", "sigaction"}


def test_it_needs_neither_libuv_nor_sqlite():
    dynamic = run("readelf", "--dynamic", LIBRARY)
    assert "[liblayouttune.so.1]" in dynamic
    assert not re.search("libuv|sqlite|systemd", dynamic)


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_header_is_pedantic(language, standard):
    strict = ("-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only")
    run("cc", "-x", language, f"-std={standard}", *strict, HEADER)
