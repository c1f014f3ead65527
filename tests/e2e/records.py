"""Made-up export records, the quick way to give a daemon answers."""

import json
import re

from harness import REPO

HEADER = {"header": {"format": "layouttune", "version": 1}}
END = {"end": {}}
VARIANT_HEADER = (REPO / "schema/ordinary/variant.h").read_text()
REWRITER = int(re.findall(r"#define REWRITER_VERSION (\d+)", VARIANT_HEADER)[0])
PICTURE = {"pattern": "map", "elementType": "u8", "channels": 3, "shape": [256, 64]}


def recipe(order, width):
    array = {"storage": "buffer", "order": order}
    return {"arrays": [array, array], "kernels": [{"vectorWidth": width, "workGroup": [8, 1, 1]}]}


def maker(daemon):
    """Returns a function that makes a result record for the daemon's first device."""
    device = daemon.call("ListDevices")["devices"][0]
    hashes = {w["name"]: w["sourceHash"] for w in daemon.call("ListWorkloads")["workloads"]}
    untrue_layout = daemon.query({**PICTURE, "shape": [1, 1]})["layout"]

    def make(order="planar", problem=PICTURE, **fields):
        times = {"timeNs": 1000, "plainNs": 4000, "conversionNs": 9000, "ceilingNs": 900}
        gain = {"gainLowPermille": 3800, "gainHighPermille": 4200, "tie": False}
        result = {
            "model": device["model"],
            "driver": device["driver"],
            "deviceName": device["name"],
            "driverVersion": device["driverVersion"],
            "problem": {"sourceHash": hashes.get(problem["pattern"]), **problem},
            "recipe": recipe(order, 4),
            "plainRecipe": recipe("interleaved", 1),
            "layout": untrue_layout,
            "timing": {**times, **gain, "trafficBytes": 98304},
            "effort": "quick",
            "tuningMs": 5,
            "tunedAtUnixSeconds": 100,
        }
        return {"result": {**result, **fields}}

    return make


def load(daemon, *records, **options):
    return daemon.call("Import", records=[HEADER, *records, END], commit=True, **options)


def pages(daemon, method, key, **parameters):
    """Everything that a method with pages lists."""
    page = daemon.call(method, **parameters)
    items = page[key]
    while "next" in page:
        page = daemon.call(method, after=page["next"], **parameters)
        items += page[key]
    return items


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def kernel_maker(daemon):
    """Returns a function that makes an ordinary kernel's record for the daemon's first device."""
    result = maker(daemon)()["result"]
    shared = "model", "driver", "deviceName", "driverVersion", "effort", "tuningMs", "timing"
    buffer = {"kind": "buffer", "sizeBytes": 4096, "sameAs": 0, "overlaps": False}
    winner = {"local": [64, 1, 1], "restricted": True}

    def make(name="blur", case=1, program=1, **fields):
        kernel = {
            **{key: result[key] for key in shared},
            "tunedAtUnixSeconds": 100,
            "program": f"{program:016x}",
            "name": name,
            "case": f"{case:016x}",
            "launch": {"offset": [0], "global": [1024], "arguments": [buffer]},
            "launches": 10,
            "sharePermille": 500,
            "rewriter": REWRITER,
            "recipe": winner,
            "options": [{"recipe": winner, "timeNs": 1000, "conversionNs": 0}],
            "steps": [{"step": "facts", "changed": True, "text": "pointers became restrict"}],
            "candidates": [{"recipe": {}, "outcome": "timed", "timeNs": 4000}],
        }
        return {"kernel": {**kernel, **fields}}

    return make
