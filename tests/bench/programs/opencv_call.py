"""An ordinary OpenCV program: opencv_call.py CALL WIDTH HEIGHT STEPS repeats one call on UMats."""

import importlib
import sys
import time
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np


def calls(cv2: Any, size: tuple[int, int]) -> dict[str, tuple[str, Callable]]:
    """Each has the kind of its input, and takes two inputs and the output."""
    width, height = size
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 30, 1)
    box = np.ones((3, 3), np.uint8)
    sharpen = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
    return {
        "add": ("colour", lambda a, b, out: cv2.add(a, b, out)),
        "blend": ("colour", lambda a, b, out: cv2.addWeighted(a, 0.3, b, 0.7, 0, out)),
        "grey": ("colour", lambda a, b, out: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY, out)),
        "hsv": ("colour", lambda a, b, out: cv2.cvtColor(a, cv2.COLOR_BGR2HSV, out)),
        "channel": ("colour", lambda a, b, out: cv2.extractChannel(a, 1, out)),
        "flip": ("colour", lambda a, b, out: cv2.flip(a, 1, out)),
        "transpose": ("colour", lambda a, b, out: cv2.transpose(a, out)),
        "resize": ("colour", lambda a, b, out: cv2.resize(a, None, out, 0.75, 0.75)),
        "rotate": ("colour", lambda a, b, out: cv2.warpAffine(a, turn, size, out)),
        "threshold": ("grey", lambda a, b, out: cv2.threshold(a, 99, 255, 0, out)[1]),
        "gaussian": ("grey", lambda a, b, out: cv2.GaussianBlur(a, (5, 5), 0, out)),
        "sobel": ("grey", lambda a, b, out: cv2.Sobel(a, cv2.CV_32F, 1, 0, out)),
        "filter": ("grey", lambda a, b, out: cv2.filter2D(a, -1, sharpen, out)),
        "erode": ("grey", lambda a, b, out: cv2.erode(a, box, out)),
        "median": ("grey", lambda a, b, out: cv2.medianBlur(a, 3, out)),
        "magnitude": ("float", lambda a, b, out: cv2.magnitude(a, b, out)),
    }


def main() -> None:
    cv2 = importlib.import_module("cv2")
    width, height, steps = map(int, sys.argv[2:])
    kind, call = calls(cv2, (width, height))[sys.argv[1]]
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV does not use OpenCL")
    shape = (height, width, 3) if kind == "colour" else (height, width)
    pictures = np.random.default_rng(1).integers(0, 256, (2, *shape), np.uint8)
    a, b = (cv2.UMat(each.astype(np.float32) if kind == "float" else each) for each in pictures)
    out = call(a, b, None)
    cv2.ocl.finish()
    start = time.perf_counter()
    for _ in range(steps):
        out = call(a, b, out)
    cv2.ocl.finish()
    print(f"wall: {(time.perf_counter() - start) * 1e3:.3f} ms")
    print(f"checksum: {zlib.crc32(out.get()):08x}")


if __name__ == "__main__":
    main()
