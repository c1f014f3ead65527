"""Steers the OpenCL layer and the drivers in tests/faults. docs/testing.md lists the rules."""

import json
import struct

import pytest
from harness import BUILD, VarlinkError

LAYER = BUILD / "tests/faults/libfaults.so"
LAUNCH = "clEnqueueNDRangeKernel"

# clGetDeviceInfo's keys, each with its type as `struct` spells it, or None for text.
DEVICE_INFO = {
    "type": (0x1000, "Q"),
    "max_allocation": (0x1010, "Q"),
    "image_width": (0x1011, "N"),
    "image_height": (0x1012, "N"),
    "memory": (0x101F, "Q"),
    "local_memory": (0x1023, "Q"),
    "name": (0x102B, None),
    "driver_version": (0x102D, None),
    "version": (0x102F, None),
    "extensions": (0x1030, None),
    "image_buffer_size": (0x1040, "N"),
    "pitch_alignment": (0x104A, "I"),
    "uuid": (0x106A, "16s"),
    "watchdog": (0x4005, "I"),
    "board": (0x4038, None),
    "pci_address": (0x410F, "16s"),
}


def rule(name, when, do=None, **counts):
    """Counts are `after` and `times`. A rule that does nothing only logs."""
    return {"name": name, "when": when, "do": do or {}, **counts}


def launches(pattern="map", **facts):
    """The condition for launches of a workload's kernel."""
    return {"call": LAUNCH, "kernel": f"{pattern}_lt*", **facts}


def info(name, value=None, error=None, **facts):
    """A rule, called `name`, that fakes that property of a device or fails the query for it."""
    key, kind = DEVICE_INFO[name]
    when = {"call": "clGetDeviceInfo", "key": key, **facts}
    if error:
        return rule(name, when, {"error": error})
    data = struct.pack(kind, value) if kind else value.encode() + b"\0"
    return rule(name, when, {"bytes": list(data)})


# Every command takes 1 ms on the device's clock, so a tune neither sees noise nor repeats launches.
STEADY = rule("steady", {"call": "clEnqueue*"}, {"ns": 1_000_000})

# A config under which a hang costs seconds. PoCL must still compile within them on a busy machine.
IMPATIENT = {"workerSilenceMs": 6000, "scanDeadlineMs": 3000}


class Faults:
    def __init__(self, folder):
        self.file = folder / "faults.json"
        self.log = folder / "faults.json.log"
        self.lock = folder / "faults.json.lock"
        self.env = {"OPENCL_LAYERS": str(LAYER), "LAYOUTTUNE_FAULTS": str(self.file)}
        self.set()

    def set(self, *rules):
        """Replaces the rules, for running programs too, and empties the log. STEADY comes first."""
        self.log.write_text("")
        fresh = self.file.with_suffix(".new")
        fresh.write_text(json.dumps([STEADY, *rules]))
        fresh.replace(self.file)

    def fired(self, name):
        """The facts of each call that the rule matched."""
        lines = self.log.read_text().split("\n")[:-1]
        return [facts for facts in map(json.loads, lines) if facts["rule"] == name]


def candidates(daemon, problem, outcome=None):
    """The stored candidates of a problem, or those with one outcome."""
    found = daemon.call("GetResult", problem=problem)["result"]["candidates"]
    return [candidate for candidate in found if outcome in (None, candidate["outcome"])]


def array_of(holder):
    """The first array's recipe in an answer, result, option or candidate."""
    return holder["recipe"]["arrays"][0]


def kernel_of(holder):
    return holder["recipe"]["kernels"][0]


def refusal(call, *arguments, **parameters):
    """The error that the call must raise."""
    with pytest.raises(VarlinkError) as raised:
        call(*arguments, **parameters)
    return raised.value
