"""Oclgrind watches the patterns for invalid and misaligned accesses."""

import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ["LAYOUTTUNE_BUILD"])


def test_no_pattern_makes_an_invalid_access(tmp_path):
    log = tmp_path / "oclgrind.log"
    environment = {**os.environ, "LAYOUTTUNE_TEST_DEVICE": "Oclgrind"}
    environment["ASAN_OPTIONS"] = "detect_leaks=0:verify_asan_link_order=0"
    run = subprocess.run(
        ["oclgrind", "--log", log, BUILD / "tests/kernels/test-patterns"],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Oclgrind" in run.stdout
    assert not log.exists() or log.read_text() == ""
