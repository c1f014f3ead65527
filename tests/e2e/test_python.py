"""The Python package as a user gets it: installed from a wheel, over the shared library."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fakes import rule
from harness import BUILD, REPO, TIMEOUT, merged

PACKAGE = REPO / "client/python"
LIBRARY = BUILD / "client/liblayouttune.so.1"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=3 * TIMEOUT, **options)


def output(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """pip builds the wheel beside its source, so it gets a copy."""
    folder = tmp_path_factory.mktemp("python")
    source = shutil.copytree(PACKAGE, folder / "source")
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")
    output(python("-m", "pip", "install", *offline, "--target", folder / "site", source))
    return folder / "site"


@pytest.fixture
def with_package(installed):
    """A library built with ASan needs its runtime loaded first. Python itself leaks."""
    needed = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True).stdout
    asan = [line.split()[2] for line in needed.splitlines() if "libasan" in line]
    return {
        "PYTHONPATH": installed,
        "LD_LIBRARY_PATH": LIBRARY.parent,
        "LD_PRELOAD": f"{asan[0]} libstdc++.so.6" if asan else None,
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@pytest.mark.parametrize("topic", ["cases", "sources", "wrapping", "kernels", "sharing"])
def test_cases(topic, faults, daemon, with_package):
    env = merged(daemon.env, {**with_package, "OPENCL_LAYERS": None})
    cases = REPO / f"tests/e2e/python_{topic}.py"
    assert " passed" in output(
        python("-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider", cases, env=env)
    )


def test_stencil_example_needs_no_daemon(env, folder, with_package):
    env = merged(env, {**with_package, "LAYOUTTUNE_SOCKET": folder / "absent"})
    printed = output(python(PACKAGE / "examples/stencil.py", env=env))
    assert printed.startswith("<Answer default: interleaved buffer")
    assert float(printed.split()[-1]) == pytest.approx(0.5, abs=0.01)


def test_a_second_start_compiles_nothing_and_a_broken_cache_only_compiles(
    faults, env, with_package
):
    env = merged(env, with_package)

    def start():
        faults.set(rule("compile", {"call": "clCreateProgramWithSource"}))
        return output(python(PACKAGE / "examples/stencil.py", env=env)), len(
            faults.fired("compile")
        )

    printed, compiled = start()
    assert compiled > 0
    assert start() == (printed, 0)
    for entry in Path(env["XDG_CACHE_HOME"]).glob("layouttune/binaries/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    # Sparse files, which together pass the cache's limit.
    unused = [entry.with_name(f"{age:016x}") for age in (1, 2)]
    for age, path in enumerate(unused):
        path.touch()
        os.truncate(path, 600 << 20)
        os.utime(path, (1000 - age, 1000 - age))
    assert start() == (printed, compiled)
    assert [path.exists() for path in unused] == [True, False]


def test_the_tutorial_quotes_the_example_and_its_steps_work(faults, daemon, folder, with_package):
    page = (REPO / "docs/tutorial.md").read_text()
    ordinary, *quoted, script = re.findall(r"```(?:c|json|python)\n(.*?)```", page, re.DOTALL)
    files = [shutil.copy(path, folder) for path in REPO.glob("client/examples/sharpen.*")]
    texts = "".join((folder / file).read_text() for file in files)
    assert [text in texts for text in quoted] == [True] * 5

    (folder / "original.cl").write_text(ordinary)
    (command,) = re.findall(r"^tunectl (tune .*)", page, re.MULTILINE)
    words = [folder / word if word.endswith(".cl") else word for word in command.split()]
    assert "baseline" in daemon.tunectl(*words, "--effort", "quick", "--budget", "100ms").stdout
    env = merged(daemon.env, {**with_package, "OPENCL_LAYERS": None})
    assert output(python("-c", script, env=env, cwd=folder)) == "measured True\n"
    program = BUILD / "client/examples/sharpen"
    assert subprocess.check_output(program, env=daemon.env, cwd=folder).startswith(b"measured\n")


def test_wheel_is_typed_and_has_the_librarys_version(env, installed, with_package):
    script = "import layouttune; print(layouttune.library_version())"
    version = output(python("-c", script, env=merged(env, with_package))).strip()
    assert (installed / f"layouttune-{version}.dist-info").is_dir()
    assert (installed / "layouttune/py.typed").exists()
