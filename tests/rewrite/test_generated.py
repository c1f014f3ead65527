"""Generated kernels keep every byte. Oclgrind also watches for invalid accesses and races."""

import os
import subprocess
import sys

import generated
import pytest


@pytest.mark.parametrize("seed", range(2))
def test_on_the_usual_driver(seed):
    generated.check(1000 + seed)


def test_under_oclgrind(tmp_path):
    log = tmp_path / "oclgrind.log"
    # Its interpreter lacks some of what the optimiser makes.
    watch = ["oclgrind", "--data-races", "--build-options", "-cl-opt-disable", "--log", log]
    run = subprocess.run(
        [*watch, sys.executable, generated.__file__, "0", "24"],
        env={**os.environ, "LAYOUTTUNE_TEST_DEVICE": "Oclgrind"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-100:] + run.stderr
    assert not log.exists() or log.read_text() == ""
