"""How many of six projects' kernels the rewriter can follow.

A kernel counts if the driver builds its program. It parses if the rewriter also prints it, and the
driver builds what was printed.
"""

import collections
import json
import subprocess
from ctypes import byref, c_char_p, c_void_p

from rig import each
from rig.corpus import PROJECTS, Source
from rig.opencl import create, loader, text
from rig.report import Report
from rig.session import Session

PROGRAM_KERNEL_NAMES, DEVICE_EXTENSIONS = 0x1168, 0x1030


def kernel_names(session: Session, source: str, options: str) -> list[str] | None:
    queue, pointer = session.queue, c_char_p(source.encode())
    program: c_void_p = create("clCreateProgramWithSource", queue.context, 1, byref(pointer), None)
    failed = loader().clBuildProgram(program, 0, None, f"{options} -w".encode(), None, None)
    names = None if failed else text("clGetProgramInfo", program, PROGRAM_KERNEL_NAMES)
    loader().clReleaseProgram(program)
    return None if names is None else list(filter(None, names.split(";")))


def ask(session: Session, source: Source, kernel: str) -> dict:
    extensions = text("clGetDeviceInfo", session.queue.device, DEVICE_EXTENSIONS).split()
    macros = dict.fromkeys([*extensions, "__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__"], "1")
    macros |= {"__OPENCL_VERSION__": "300", "__OPENCL_C_VERSION__": "120"}
    units = [{"text": source.before + source.text, "options": source.options}]
    request = {"source": {"options": "", "units": units, "files": source.files}, "kernel": kernel}
    request_text = json.dumps({**request, "macros": macros, "recipes": [{}]})
    rewriter = session.find("layouttune-rewrite")
    done = subprocess.run(rewriter, input=request_text, capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode == 0 else {"error": "the rewriter crashed"}


def outcome(session: Session, source: Source, kernel: str) -> tuple[str, str]:
    reply = ask(session, source, kernel)
    if reason := reply.get("error") or reply["variants"][0].get("refused"):
        return "lost", reason
    if not kernel_names(session, reply["common"] + reply["variants"][0]["code"], reply["options"]):
        return "lost", "the driver does not build what was printed"
    reasons = [each["traced"] for each in reply["analysis"]["arguments"] if each["traced"]]
    untraced = [reason for reason in reasons if reason is not True]
    return ("parsed", untraced[0]) if untraced else ("traced", "")


def survey(session: Session, report: Report, project: str) -> collections.Counter:
    counts: collections.Counter = collections.Counter()
    for source in PROJECTS[project](session):
        session.check_time()
        names = kernel_names(session, source.before + source.text, source.options)
        elsewhere = kernel_names(session, source.before, source.options) if source.before else []
        if names is None:
            print(f"    {source.name}: the driver does not build it")
        for kernel in sorted(set(names or []) - set(elsewhere or [])):
            kind, reason = outcome(session, source, kernel)
            counts[kind] += 1
            if reason:
                print(f"    {source.name}, {kernel}: {reason}")
        if session.smoke and counts:
            break
    total = sum(counts.values())
    note = f"{total - counts['lost']} parse; {counts['traced']} have every array traced"
    report.figure(f"{project}: kernels", total, "", note=note)
    return counts


def run(session: Session, report: Report) -> None:
    projects = ["FFmpeg"] if session.smoke else PROJECTS
    counts = sum(each(lambda name: survey(session, report, name), projects), collections.Counter())
    total = sum(counts.values())
    report.figure("kernels that parse", 100 - 100 * counts["lost"] / total, "%", at_least=90)
    report.figure(
        "kernels with every array traced", 100 * counts["traced"] / total, "%", at_least=80
    )
