"""Runs ordinary programs under the layer, and gives them winners that no tuner had to find."""

import dataclasses
import json
import re
import subprocess
import sys

from harness import BUILD, REPO, merged, run_tunectl
from records import kernel_maker, load

LAYER = BUILD / "client/layer/liblayouttune-layer.so"
SEQUENCES = BUILD / "tests/layer/sequences"
PROGRAMS = BUILD / "tests/programs"


def scenario(name, *arguments):
    """The command for a function of layer_scenarios.py."""
    return [sys.executable, REPO / "tests/e2e/layer_scenarios.py", name, *arguments]


def foreign(env):
    """For a program that was built without the sanitizer that the layer may need."""
    needed = subprocess.check_output(["ldd", LAYER], text=True)
    asan = re.search(r"/\S*libasan\S*", needed)
    preload = {"LD_PRELOAD": f"{asan[0]} libstdc++.so.6"} if asan else {}
    options = "detect_leaks=0:use_sigaltstack=0:handle_segv=0"
    return merged(env, {**preload, "ASAN_OPTIONS": options, "PYOPENCL_NO_CACHE": "1"})


def plainly(env, command, **options):
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@dataclasses.dataclass
class Run:
    stdout: str
    stderr: str
    report: dict


def layered(env, command, *flags, **options):
    done = run_tunectl(env, "run", "--json", *flags, "--", *command, **options)
    start = done.stderr.rindex('{"processes"')
    assert "Sanitizer" not in done.stderr, done.stderr
    return Run(done.stdout, done.stderr[:start], json.loads(done.stderr[start:].splitlines()[0]))


def recording(folder):
    dump = BUILD / "tests/recording/recording-dump"
    return json.loads(subprocess.check_output([dump, folder]))


def layout(argument, kind, unit=4, row=16, **others):
    sizes = {} if kind == "buffer" else {"unitBytes": unit, "rowUnits": row}
    return {"argument": argument, "kind": kind, **sizes, **others}


def result_record(make, case, recipes, plain_ns=4000, **option):
    """For a case of recording(). With no recipes, its kernel is left alone."""
    (record,) = make(case["name"]).values()
    record |= {key: case[key] for key in ("program", "case", "launch")}
    record["options"] = [
        {"recipe": recipe, "timeNs": 1000, "conversionNs": 0, **option} for recipe in recipes
    ]
    record["timing"] = record["timing"] | {"plainNs": plain_ns}
    del record["recipe"]
    return {"kernel": record | ({"recipe": recipes[0]} if recipes else {"reason": "it is fast"})}


def force(daemon, command, recipes, *, env=None, option=None, **options):
    """Stores recipes[name], a list of options, for the first case of each kernel that it names."""
    folder = daemon.folder / "recording"
    layered(env or daemon.env, command, "--record", folder, **options)
    cases = {case["name"]: case for case in reversed(recording(folder)["cases"])}
    make = kernel_maker(daemon)
    load(daemon, *(result_record(make, cases[x], recipes[x], **option or {}) for x in recipes))
