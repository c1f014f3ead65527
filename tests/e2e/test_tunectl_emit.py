"""What `tunectl emit` prints for a problem, used as a project without the library would."""

import json
import re
import subprocess
import sys

from harness import TIMEOUT

PROBLEM = ("--shape", "37x5", "--storage", "buffer", "--vector-width", "4", "--max-padding", "0")
KERNEL = """float around(LT_IN(a)) { return lt_read_near(a, 0, -1) + lt_read_near(a, 0, 0, 1); }
LT_KERNEL(rotate, LT_IN(src), LT_OUT(dst)) {
    lt_write(dst, 0, around(src) + lt_read_at(src, 0, 40));
}
"""
# It knows only what the comment says.
HOST = r"""
import re, sys
import numpy as np, pyopencl as cl, pyopencl.array as cla
text = sys.stdin.read()
numbers = lambda listed: tuple(map(int, listed.split(",")))
name, *sizes = re.search(r"Launch (\w+) with global size {(.*?)} .* size {(.*?)}", text).groups()
launch, first, second = (np.array(numbers(v), "i4") for v in re.findall(r"\d   int8 {(.*)}", text))
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
host = np.arange(5 * 37, dtype="f4").reshape(5, 37)
src, dst = cla.to_device(queue, host), cla.zeros(queue, host.shape, "f4")
program = cl.Program(queue.context, text).build("-cl-std=CL1.2 -Werror")
cl.Kernel(program, name)(queue, *map(numbers, sizes), launch, src.data, first, dst.data, second)
assert (dst.get() == np.roll(host, 1, 1) + np.roll(host, -1, 0) + host[:, 3:4]).all()
"""


def test_the_source_is_plain_and_its_comment_is_enough_to_run_it(daemon, folder):
    (folder / "turn.cl").write_text(KERNEL)
    (folder / "turn.json").write_text('{"arrays": {"src": {"border": "wrap"}}}')
    done = daemon.tunectl("emit", "--kernel", folder / "turn.cl", *PROBLEM)
    assert "not measured" in done.stderr and "src[y * 37 + x]" in done.stdout
    assert not re.search(r"#\s*(include|line)|__VA_ARGS__|\.\.\.\)|\(\{|__typeof__", done.stdout)
    run = [sys.executable, "-c", HOST]
    subprocess.run(run, input=done.stdout, text=True, env=daemon.env, timeout=TIMEOUT, check=True)


def test_a_name_gives_the_winner_from_the_stored_source(faults, daemon, folder):
    (folder / "turn.cl").write_text(KERNEL)
    problem = ("--kernel", folder / "turn.cl", *PROBLEM, "--json")
    tuned = json.loads(daemon.tunectl("tune", *problem, "--effort", "quick").stdout)
    emitted = json.loads(daemon.tunectl("emit", *problem).stdout)
    assert emitted["answer"]["recipe"] == tuned["recipe"]
    assert daemon.tunectl("emit", "turn").stdout == emitted["source"]
    assert json.loads(daemon.tunectl("explain", *problem).stdout)["result"]["generator"] == 1
    assert "no kernel" in daemon.tunectl("emit", "transfer", "--shape", "8", status=2).stderr
