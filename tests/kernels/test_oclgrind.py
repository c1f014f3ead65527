"""Oclgrind watches generated kernels, and the header's, for invalid accesses and races."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["LAYOUTTUNE_BUILD"])


@pytest.mark.parametrize(
    "command", [["test-differential"], ["test-forms", "past_halo"], ["test-patterns", "tile"]]
)
def test_no_kernel_makes_an_invalid_access_or_races(tmp_path, command):
    log = tmp_path / "oclgrind.log"
    environment = {**os.environ, "LAYOUTTUNE_TEST_DEVICE": "Oclgrind", "LAYOUTTUNE_TEST_SEED": "2"}
    environment["ASAN_OPTIONS"] = "detect_leaks=0:verify_asan_link_order=0"
    run = subprocess.run(
        ["oclgrind", "--data-races", "--log", log, f"./{command[0]}", *command[1:]],
        cwd=BUILD / "tests/kernels",
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Oclgrind" in run.stdout
    assert not log.exists() or log.read_text() == ""
