"""The examples give what their ordinary OpenCL versions and NumPy give."""

import ctypes
import ctypes.util
import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from harness import BUILD, REPO, merged

LIBRARY = BUILD / "client/liblayouttune.so"
SOBEL = BUILD / "client/examples/sobel"


def write_png(path, picture):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, _ = picture.shape
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in picture)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b""))


def read_png(path):
    stb = ctypes.CDLL(ctypes.util.find_library("stb"))
    stb.stbi_load.restype = ctypes.POINTER(ctypes.c_uint8)
    width, height = ctypes.c_int(), ctypes.c_int()
    pixels = stb.stbi_load(bytes(path), ctypes.byref(width), ctypes.byref(height), None, 3)
    return np.ctypeslib.as_array(pixels, (height.value, width.value, 3))


def edges_of(picture):
    padded = np.pad(picture.astype(int), ((1, 1), (1, 1), (0, 0)), mode="edge")
    across = padded[:, 2:] - padded[:, :-2]
    down = padded[2:] - padded[:-2]
    across = across[:-2] + 2 * across[1:-1] + across[2:]
    down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return np.minimum(abs(across) + abs(down), 255)


@pytest.fixture
def picture(folder):
    pixels = np.random.default_rng(1).integers(0, 90, (21, 37, 3), dtype=np.uint8)
    write_png(folder / "in.png", pixels)
    return pixels


@pytest.fixture
def sobel(folder, env):
    def run(*arguments, status=0, **variables):
        variables = merged(env, {"LAYOUTTUNE_SOCKET": folder / "absent", **variables})
        done = subprocess.run(
            [SOBEL, *arguments], cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_sobel_works_without_a_daemon(sobel, picture, folder):
    output = sobel("in.png", "out.png")
    assert re.search(r"^default +[\d.]+ us\nplain +[\d.]+ us", output, re.MULTILINE)
    assert (read_png(folder / "out.png") == edges_of(picture)).all()


def test_sobel_uses_what_tunectl_measured(sobel, picture, folder, faults, daemon):
    kernel = ("--kernel", REPO / "client/examples/sobel.cl", "--pattern", "sobel")
    problem = ("--type", "u8", "--channels", "3", "--shape", "37x21")
    daemon.tunectl("tune", *kernel, *problem, "--effort", "quick")
    output = sobel("in.png", "out.png", LAYOUTTUNE_SOCKET=daemon.socket)
    assert re.search(r"^measured +[\d.]+ us", output, re.MULTILINE)
    assert (read_png(folder / "out.png") == edges_of(picture)).all()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["in.png"], 2, "usage"),
        (["missing.png", "out.png"], 1, "cannot read missing.png"),
        (["--device", "abacus", "in.png", "out.png"], 1, "no OpenCL device has 'abacus'"),
        (["--kernel", "missing.cl", "in.png", "out.png"], 1, "kernel from missing.cl"),
    ],
)
def test_sobel_names_what_is_wrong(sobel, picture, arguments, status, words):
    assert words in sobel(*arguments, status=status)


def test_the_tutorials_program(env, folder):
    env = merged(env, {"LAYOUTTUNE_SOCKET": folder / "absent"})
    program = BUILD / "client/examples/sharpen"
    output = subprocess.check_output(program, cwd=REPO / "client/examples", env=env, text=True)

    places = np.arange(360 * 640 * 3).reshape(360, 640, 3)
    here, strength = places % 251, 384 * (places // 3 % 256) >> 8
    padded = np.pad(here, ((1, 1), (1, 1), (0, 0)), mode="edge")
    around = padded[1:-1, :-2] + padded[1:-1, 2:] + padded[:-2, 1:-1] + padded[2:, 1:-1]
    expected = np.clip(here + (strength * (4 * here - around) >> 10), 0, 255)
    assert output.endswith(f"\nchecksum {(places * expected).sum()}\n")


def test_examples_match_their_ordinary_versions(env):
    # Python can load a sanitized library only after the sanitizer, and leaks by design.
    if asan := re.search(r"/\S*/libasan\S*", subprocess.check_output(["ldd", LIBRARY], text=True)):
        env |= {"LD_PRELOAD": asan[0], "ASAN_OPTIONS": "detect_leaks=0"}
    command = [sys.executable, REPO / "tests/bench/verify.py", LIBRARY]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split() == ["gaussian", "nv12", "resize", "median", "lattice"]
