"""Fixtures that give each test its own home, drivers and daemons."""

import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from fakes import Faults
from harness import BUILD, POCL_ICD, Daemon, merged, run_tunectl

INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS")

# A shell's background job ignores Ctrl-C, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def build():
    """The build folder, named by LAYOUTTUNE_BUILD."""
    return BUILD


@pytest.fixture
def folder():
    """Unlike tmp_path, it is short enough to hold a socket."""
    with tempfile.TemporaryDirectory(prefix="lt-") as path:
        yield Path(path)


@pytest.fixture
def vendors(folder):
    """The folder of driver files that the programs see. It starts with PoCL's alone."""
    path = folder / "vendors"
    path.mkdir()
    shutil.copy(POCL_ICD, path)
    return path


@pytest.fixture
def env(folder, vendors):
    """The environment of every program. A test may change it before starting one."""
    variables = {name: os.environ[name] for name in INHERITED if name in os.environ}
    for name in ("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        path = folder / name.lower()
        path.mkdir(mode=0o700)
        variables[name] = str(path)
    return {
        **variables,
        "LANG": "C.UTF-8",
        "OCL_ICD_VENDORS": f"{vendors}/",
        "POCL_CACHE_DIR": os.environ.get("POCL_CACHE_DIR", str(BUILD / "pocl-cache")),
        # PoCL's handler would hide a division by zero in our code.
        "POCL_SIGFPE_HANDLER": "0",
    }


@pytest.fixture
def faults(folder, env):
    """Puts the fault layer under every program started later, so name it before `daemon`."""
    control = Faults(folder)
    env.update(control.env)
    return control


@pytest.fixture
def make_daemon(folder, env):
    """make_daemon(*flags, name=, env=, config=, policy=, start=). Stops them after the test."""
    base = env

    def finish(daemon):
        if daemon.process:
            daemon.stop()

    with contextlib.ExitStack() as stack:

        def make(*flags, name="daemon", env=None, start=True, **options):
            daemon = Daemon(folder / name, merged(base, env), flags, **options)
            stack.callback(finish, daemon)
            return daemon.start() if start else daemon

        yield make


@pytest.fixture
def daemon(make_daemon):
    """A running daemon with policy manual and an empty database."""
    return make_daemon()


@pytest.fixture
def tunectl(env):
    """tunectl(*arguments, env=, status=0) with no socket named; see also Daemon.tunectl."""
    base = env
    return lambda *arguments, env=None, **options: run_tunectl(
        merged(base, env), *arguments, **options
    )
