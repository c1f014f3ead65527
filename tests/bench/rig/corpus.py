"""Other people's OpenCL programs, as their packages have them.

A package that is only unpacked is found under the folders in LAYOUTTUNE_BENCH_PACKAGES.
"""

import dataclasses
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import REPO, BenchError
from .session import Session


@dataclasses.dataclass
class Source:
    name: str
    text: str
    options: str = ""
    files: dict[str, str] = dataclasses.field(default_factory=dict)
    before: str = ""  # what its project puts first; kernels in this count elsewhere


def find(*patterns: str) -> list[Path]:
    roots = [*os.environ.get("LAYOUTTUNE_BENCH_PACKAGES", "").split(":"), "/", *sys.path]
    for root in filter(None, roots):
        if found := sorted(path for pattern in patterns for path in Path(root).glob(pattern)):
            return found
    raise BenchError(f"there is no {patterns[0]}; install it, or set LAYOUTTUNE_BENCH_PACKAGES")


def embedded(*patterns: str) -> list[str]:
    pieces = dict.fromkeys(
        each for path in find(*patterns) for each in path.read_bytes().split(b"\0")
    )
    wanted = [
        each for each in pieces if b"{" in each and (b"kernel void" in each or b"opencl/" in each)
    ]
    return [piece.decode(errors="replace") for piece in wanted]


# The tone mapper's host code writes such lines for each pair of colour spaces.
TONE_MAP = """
__constant const float tone_param = 1.8f, desat_param = 0.5f, target_peak = 1, sdr_avg = 0.25f;
__constant const float scene_threshold = 0.2f, rgb_matrix[9] = {1}, yuv_matrix[9] = {1};
__constant float3 luma_src = {0.3f, 0.6f, 0.1f}, luma_dst = {0.2f, 0.7f, 0.1f};
#define TONE_FUNC hable
#define DETECTION_FRAMES 63
#define RGB2RGB_PASSTHROUGH
#define chroma_loc 1
#define linearize eotf_st2084
#define delinearize inverse_eotf_bt1886
"""


def ffmpeg(session: Session) -> Iterator[Source]:
    texts = embedded("usr/lib/*/libavfilter.so.*")
    colours = "".join(text for text in texts if "colorspace_common.cl" in text)
    for text in texts:
        name = text[: text.find("\n")].strip('"').rpartition("/")[2]
        if name == "tonemap.cl":
            yield Source(name, TONE_MAP + text + colours)
        elif text != colours:
            yield Source(name, text)


def gegl(session: Session) -> Iterator[Source]:
    for index, text in enumerate(embedded("usr/lib/*/gegl-0.4/*.so", "usr/lib/*/libgegl-0.4.so.0")):
        yield Source(f"program {index}", text)


def darktable(session: Session) -> Iterator[Source]:
    paths = find("usr/share/darktable/kernels/*")
    files = {str(path): path.read_text(errors="replace") for path in paths}
    for path in paths:
        if path.suffix == ".cl":
            yield Source(path.name, files[str(path)], f"-I{path.parent}", files)


# Their host code passes the sizes of a problem, and joins files in place of including them.
SIZES = "-DNBINS=1000 -DBINS=1000 -DNIMAGE=1048576 -DSIZE=1048576 -DPOS_SIZE=8388608 -DNLUT=64"
SIZES += " -DON_CPU=0 -DEPS=1e-7f -DWORKGROUP_SIZE=128 -DWORKGROUP=128 -DIMAGE_WIDTH=1024"
SIZES += " -DDTYPE=float -DIDX_DTYPE=int -DIMAGE_DIMS=2 -DFILTER_DIMS=2 -DNB_COLOR=1"
INTEGRATOR = ["doubleword.cl", "preprocess.cl", "ocl_azim_CSR.cl"]
JOINED = {
    "pyFAI": {
        "comb_sort.cl": ["reduction.cl"],
        "medfilt.cl": [*INTEGRATOR, "reduction.cl", "scan.cl", "comb_sort.cl"],
        "ocl_azim_CSR.cl": INTEGRATOR[:2],
        **dict.fromkeys(["peakfinder.cl", "sparsify.cl"], INTEGRATOR),
        **dict.fromkeys(["ocl_azim_LUT.cl", "ocl_histo.cl"], INTEGRATOR[:2]),
        **dict.fromkeys(["separate.cl", "sigma_clip.cl"], INTEGRATOR[:1]),
    },
    "silx": {"medfilt.cl": ["bitonic.cl"], "statistics.cl": ["doubleword.cl"]},
}


def python_package(project: str, folder: str) -> Iterator[Source]:
    def read(path: Path) -> str:
        lines = path.read_text(errors="replace").splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith("#include")) + "\n"

    paths = find(f"{project}/resources/{folder}/**/*.cl")
    by_name = {path.name: path for path in [*find("silx/resources/opencl/*.cl"), *paths]}
    by_name |= {path.name: path for path in paths if path.parent.name == folder}
    for path in paths:
        in_sift = path.parent.name == "sift" and path.name != "sift.cl"
        first = ["sift.cl"] if in_sift else JOINED[project].get(path.name, [])
        before = "".join(read(by_name[name]) for name in first)
        yield Source(f"{path.parent.name}/{path.name}", read(path), SIZES, before=before)


def recorded_programs(journal: bytes) -> Iterator[dict]:
    """schema/recording/format.h describes a journal."""
    at, alignment, header_bytes, program_entry = 64, 64, 16, 1
    while at < struct.unpack_from("<Q", journal)[0]:
        kind, size = struct.unpack_from("<II", journal, at)
        if kind == program_entry:
            yield json.loads(journal[at + header_bytes : at + header_bytes + size])
        at += -(-(header_bytes + size) // alignment) * alignment


def opencv(session: Session) -> Iterator[Source]:
    """Its sources mean nothing without the options of a call, so calls are recorded."""
    env = {**os.environ, "PYTHONPATH": str(find("cv2")[0].parent)}
    env["OPENCV_OPENCL_DEVICE"] = f":{session.by_device('GPU', 'CPU')}:{session.device['name']}"
    env["POCL_SIGFPE_HANDLER"] = "1"  # one of its kernels divides by zero, as OpenCL allows
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [
            session.find("tunectl"),
            "run",
            "--record",
            f"{folder}/tour",
            "--",
        ]
        command += [Path(sys.executable), REPO / "tests/bench/programs/opencv_tour.py"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(done.stderr[-600:])
        for index, program in enumerate(
            recorded_programs(Path(folder, "tour/0.journal").read_bytes())
        ):
            yield Source(f"program {index}", **program["units"][0])


PROJECTS = {
    "FFmpeg": ffmpeg,
    "OpenCV": opencv,
    "GEGL": gegl,
    "darktable": darktable,
    "pyFAI": lambda session: python_package("pyFAI", "openCL"),
    "silx": lambda session: python_package("silx", "opencl"),
}
