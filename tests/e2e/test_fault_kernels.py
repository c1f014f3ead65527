"""Users' kernels that misbehave. Each ends only its own job."""

import pytest
from fakes import IMPATIENT, refusal
from harness import problem, wait_until

MINE = problem(pattern="mine", elementType="u32")
GOOD = "lt_write(dst, 0, lt_read(src, 0) + 1);"


def workloads(body):
    source = f"/* The body is line 3. */\nLT_KERNEL(mine, LT_IN(src), LT_OUT(dst)) {{\n{body}\n}}\n"
    return [{"name": "mine", "source": source, "sourceFile": "mine.cl"}]


def assert_unharmed(daemon):
    assert daemon.call("GetStatus")["results"] == 0
    wait_until(lambda: not daemon.workers())
    assert daemon.tune(MINE, workloads=workloads(GOOD))["source"] == "measured"


@pytest.mark.parametrize(
    "body, words",
    [
        ("volatile int forever = 1; while (forever) {}", "hung"),
        ("*(volatile global uint *)(ulong)(8 + lt_x * 4) = 1;", "crash"),
    ],
    ids=["hangs", "crashes"],
)
def test_a_kernel_that_takes_the_driver_down_ends_only_its_worker(faults, make_daemon, body, words):
    daemon = make_daemon(config=IMPATIENT)
    assert words in refusal(daemon.tune, MINE, workloads=workloads(body + GOOD)).message
    assert_unharmed(daemon)


def test_a_compile_error_has_the_users_file_and_line(faults, daemon):
    error = refusal(daemon.tune, MINE, workloads=workloads("lt_write(dst, 0, undeclared_thing);"))

    assert error.name == "BadWorkload"
    assert "mine.cl:3:" in error.message and "undeclared_thing" in error.message
    assert_unharmed(daemon)


def test_a_kernel_that_differs_between_runs_is_reported_with_the_element(faults, daemon):
    body = "lt_write(dst, 0, lt_x == 5 && lt_y == 3 ? (uint)__builtin_readcyclecounter() : 0);"
    error = refusal(daemon.tune, MINE, workloads=workloads(body))

    assert error.name == "BadWorkload" and "(5, 3)" in error.message
    assert_unharmed(daemon)
