"""What the wheel brings beside the Python code: the library, and a daemon for want of a service."""

import contextlib
import fcntl
import functools
import os
import subprocess
from pathlib import Path

LIBRARY = Path(__file__).with_name("liblayouttune.so.1")
IS_WHEEL = LIBRARY.exists()


def _state_folder() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "layouttune"


def _tunectl() -> Path:
    """It lies under the prefix that holds this package, or for `pip --target` beside it."""
    for prefix in LIBRARY.parents:
        if (prefix / "bin/tunectl").exists() and (prefix / "libexec/layouttune-worker").exists():
            return prefix / "bin/tunectl"
    raise FileNotFoundError("tunectl is missing; install the package layouttune again")


@functools.cache
def _join_daemon(folder: Path) -> None:
    """A private daemon lasts while anyone holds this lock, which ends with the process. tunectl
    starts one only where no service is installed, and returns once it knows the devices."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    fcntl.flock(os.open(folder / "private.users", os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_SH)
    subprocess.run([_tunectl(), "devices"], stdin=subprocess.DEVNULL, capture_output=True)


def provide_daemon(*, to_tune: bool) -> None:
    """A query needs none before anything was tuned. If none can be had, the library says so."""
    if not IS_WHEEL or os.environ.get("LAYOUTTUNE_SOCKET"):
        return
    with contextlib.suppress(OSError, RuntimeError):
        if to_tune or (_state_folder() / "results.db").exists():
            _join_daemon(_state_folder())
