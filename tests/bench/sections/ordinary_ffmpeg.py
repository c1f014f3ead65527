"""FFmpeg's OpenCL filters under `tunectl run`: each alone, and a chain of them.

For a machine without FFmpeg, LAYOUTTUNE_BENCH_RECORDINGS names a folder. Where FFmpeg is installed
the section then only records into it, and elsewhere it tunes what it finds there.
"""

import os
import shutil
from pathlib import Path

from rig import BenchError, each
from rig.ordinary import Outcome, Program, execute, kernels_report, measure, summarise, tuning_flags
from rig.report import Report
from rig.session import Session

SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"
FILTERS = {
    "avgblur": "avgblur_opencl=3",
    "colorkey": "colorkey_opencl=green:0.3:0.1",
    "convolution": "convolution_opencl=" + ":".join([SHARPEN] * 3),
    "dilation": "dilation_opencl",
    "erosion": "erosion_opencl",
    "overlay": "split[a][b];[a][b]overlay_opencl=64:32",
    "pad": "pad_opencl=iw+64:ih+64:32:32",
    "prewitt": "prewitt_opencl",
    "roberts": "roberts_opencl",
    "sobel": "sobel_opencl",
    "transpose": "transpose_opencl",
    "unsharp": "unsharp_opencl",
}
CHAIN = ",".join(FILTERS[name] for name in ("avgblur", "convolution", "sobel", "dilation"))


def command(device: str, graph: str, size: str, frames: int) -> list[str]:
    pixels = "rgba" if "colorkey" in graph else "yuv420p"
    return [
        *("ffmpeg", "-v", "error", "-init_hw_device", f"opencl=o:,device_name={device}"),
        *("-filter_hw_device", "o", "-f", "lavfi", "-i", f"testsrc2={size}"),
        *("-frames:v", str(frames), "-filter_complex"),
        *(f"format={pixels},hwupload,{graph},hwdownload,format={pixels}", "-f", "crc", "-"),
    ]


def program(session: Session, name: str, graph: str) -> Program:
    size = "128x96" if session.smoke else session.by_device("3840x2160", "1280x720")
    device = session.device["name"]
    frames = 3 if session.smoke else 30
    return Program(name, command(device, graph, size, frames), {}, command(device, graph, size, 6))


def record(session: Session, folder: Path, name: str) -> None:
    ffmpeg = command(session.device["name"], FILTERS[name], "3840x2160", 1)
    execute(
        [session.find("tunectl"), "run", "--record", folder / name, "--", *ffmpeg], {**os.environ}
    )


def tune_recording(session: Session, report: Report, folder: Path) -> Outcome:
    with session.new_daemon(cold=True) as daemon:
        tune = [session.find("tunectl"), "tune", "--recording", folder, *tuning_flags(session)]
        execute([*tune, "--device", session.device["id"]], daemon.env)
        return kernels_report(report, folder.name, daemon)


def run(session: Session, report: Report) -> None:
    recordings, installed = os.environ.get("LAYOUTTUNE_BENCH_RECORDINGS"), shutil.which("ffmpeg")
    target = session.by_device(1.4, 5)
    if recordings and installed:
        each(lambda name: record(session, Path(recordings), name), FILTERS)
    elif recordings:
        outcomes = each(
            lambda name: tune_recording(session, report, Path(recordings, name)), FILTERS
        )
        summarise(session, report, outcomes, target, None)
    elif installed:
        graphs = {**FILTERS, "chain": CHAIN}

        def measure_one(name: str) -> Outcome:
            outcome = measure(session, report, program(session, name, graphs[name]))
            if name == "chain":
                gain, least = outcome.gains["process"], session.by_device(None, 3)
                report.figure("the chain, wall time", gain, "x", at_least=least)
            return outcome

        summarise(session, report, each(measure_one, graphs)[:-1], target, None)
    else:
        raise BenchError("install ffmpeg, or set LAYOUTTUNE_BENCH_RECORDINGS")
