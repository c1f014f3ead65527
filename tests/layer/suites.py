"""Other people's tests and programs must end alike without the layer, recorded, and tuned."""

import argparse
import hashlib
import os
import random
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
sys.path += [str(REPO / "tests/e2e"), str(REPO / "tests/bench")]

from fakes import LAUNCH, Faults, rule  # noqa: E402
from harness import BUILD, TUNECTL, Daemon, merged  # noqa: E402
from layered import layout, recording, result_record  # noqa: E402
from records import kernel_maker, load  # noqa: E402
from sections import ordinary_ffmpeg, ordinary_opencv  # noqa: E402

Jobs = Iterator[tuple[str, list]]
OUTCOME = r"^PIGLIT: .*|^(?:PASSED|FAILED|ERROR|XFAIL|XPASS) \S+|^checksum: .*|^CRC=.*"
GEGL_OPERATIONS = ["box-blur", "brightness-contrast", "color-temperature", "edge-laplace"]
GEGL_OPERATIONS += ["edge-sobel", "gaussian-blur", "invert-linear", "pixelize", "vignette"]


def piglit(_: Path) -> Jobs:
    home = next(Path("/usr/lib").glob("*/piglit"))
    for path in sorted(home.glob("bin/cl-[ac]*")):
        yield path.name, [path]
    for path in sorted((home / "tests/cl/program").rglob("*.*")):
        if path.suffix in (".cl", ".program_test"):
            yield path.name, [home / "bin/cl-program-tester", path]


def pyopencl(_: Path) -> Jobs:
    """Its tests are only in its source archive, which must be of the installed version."""
    version = subprocess.check_output(
        [sys.executable, "-c", "import pyopencl; print(pyopencl.VERSION_TEXT, end='')"], text=True
    )
    home = BUILD / f"pyopencl-{version}"
    if not home.exists():
        fetch = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-build-isolation"]
        fetch += ["--no-binary", "pyopencl", "-d", str(BUILD), f"pyopencl=={version}"]
        subprocess.run(fetch, check=True)
        with tarfile.open(f"{home}.tar.gz") as archive:
            archive.extractall(BUILD, [x for x in archive if x.name.split("/")[1:2] == ["test"]])
    for path in sorted(home.glob("test/test_*.py")):
        for name in re.findall(r"^def (test_\w+)", path.read_text(), re.MULTILINE):
            pytest = [sys.executable, "-m", "pytest", "-qrA", "-c", os.devnull]
            yield f"{path.stem}.{name}", [*pytest, "-p", "no:cacheprovider", f"{path}::{name}"]


def ffmpeg(_: Path) -> Jobs:
    for name, graph in {**ordinary_ffmpeg.FILTERS, "chain": ordinary_ffmpeg.CHAIN}.items():
        yield name, ordinary_ffmpeg.command("pthread", graph, "320x240", 6)


def opencv(_: Path) -> Jobs:
    for name in ordinary_opencv.CALLS:
        script = REPO / "tests/bench/programs/opencv_call.py"
        yield name, [sys.executable, script, name, "640", "480", "4"]


def gegl(folder: Path) -> Jobs:
    pixels = random.Random(1).randbytes(320 * 240 * 3)
    (folder / "in.ppm").write_bytes(b"P6\n320 240\n255\n" + pixels)
    for name in GEGL_OPERATIONS:
        yield name, ["gegl", folder / "in.ppm", "-o", folder / "out.ppm", "--", f"gegl:{name}"]


SUITES = {suite.__name__: suite for suite in (piglit, pyopencl, ffmpeg, opencv, gegl)}


def outcome(command: list, env: dict, folder: Path) -> tuple[list, str]:
    """What must be the same, and tunectl's last line."""
    done = subprocess.run(
        command, env=env, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    found = [done.returncode, *re.findall(OUTCOME, done.stdout, re.MULTILINE)]
    if (picture := folder / "out.ppm").exists():
        found.append(hashlib.sha256(picture.read_bytes()).hexdigest())
        picture.unlink()
    return found, "".join(re.findall(r"^layouttune: (.*)", done.stderr, re.MULTILINE)[-1:])


def recipes_guess(case: dict) -> list[dict]:
    """The rewriter refuses those that do not fit the kernel."""
    layouts = [
        layout(i, "transposed", row=2)
        for i, each in enumerate(case["launch"]["arguments"])
        if each["kind"] == "buffer" and each["sizeBytes"] % 8 == 0
    ]
    return [{"layouts": layouts}] * bool(layouts) + [{"restricted": True}, {"fixedGrid": True}]


def compare(command: list, folder: Path, forced: bool) -> tuple[bool, str]:
    """The tuner's clock favours every variant, so that even the smallest kernel gets a winner."""
    env = merged(os.environ, {"XDG_CACHE_HOME": folder / "cache", "PYOPENCL_TEST": "portable"})
    env |= {"GEGL_USE_OPENCL": "cpu", "OPENCV_OPENCL_DEVICE": ":CPU:0"}
    with tempfile.TemporaryDirectory(prefix="lt-") as name:
        clock, kept = Faults(Path(name)), Path(name, "recording")
        clock.set(
            rule("quick", {"call": "clEnqueue*"}, {"ns": 1000}),
            rule("original", {"call": LAUNCH, "kernel": "!(lt_*)"}, {"ns": 90_000_000}),
            rule("variant", {"call": LAUNCH, "kernel": "lt_!(convert*)"}, {"ns": 1_000_000}),
            rule("images", {"call": LAUNCH, "kernel": "lt_*", "images": True}, {"ns": 9_000_000}),
        )
        daemon = Daemon(Path(name), env | clock.env).start()
        env["LAYOUTTUNE_SOCKET"] = str(daemon.socket)
        try:
            plain, _ = outcome(command, env, folder)
            recorded, line = outcome(
                [TUNECTL, "run", "--record", kept, "--", *command], env, folder
            )
            if line.startswith("recorded") and forced:
                make = kernel_maker(daemon)
                cases = recording(kept)["cases"][:200]
                load(daemon, *(result_record(make, case, recipes_guess(case)) for case in cases))
            elif line.startswith("recorded"):
                daemon.tunectl("tune", "--recording", kept, "--effort", "quick", timeout=None)
            tuned, line = outcome([TUNECTL, "run", "--", *command], env, folder)
        finally:
            daemon.stop()
    same = plain == recorded == tuned
    return (
        same,
        f"status {plain[0]}; {line.split(';')[0]}" if same else f"{plain} {recorded} {tuned}",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--only", default="", metavar="REGEX", help="tests whose name has it")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth test")
    parser.add_argument("--force", action="store_true", help="no tuning: transpose all buffers")
    arguments = parser.parse_args()
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="lt-") as folder:
        jobs = SUITES[arguments.suite](Path(folder))
        for name, command in [job for job in jobs if re.search(arguments.only, job[0])][
            :: arguments.every
        ]:
            same, words = compare(command, Path(folder), arguments.force)
            print("same   " if same else "DIFFERS", f"{name}: {words}", flush=True)
            verdicts.append(same)
    print(f"{sum(verdicts)} of {len(verdicts)} are the same")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
