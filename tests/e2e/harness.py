"""Runs the real programs in a folder of their own: the daemon, a raw Varlink client and tunectl."""

import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LAYOUTTUNE_BUILD", REPO / "build")).resolve()
DAEMON = BUILD / "daemon/layouttuned"
WORKER = BUILD / "tuner/layouttune-worker"
TUNECTL = BUILD / "client/tunectl/tunectl"
POCL_ICD = Path("/etc/OpenCL/vendors/pocl.icd")
INTERFACE = "io.layouttune.Tuner"
TIMEOUT = 120


def problem(**fields):
    """A problem with few candidates, because PoCL compiles each one at its first launch."""
    small = {"pattern": "map", "elementType": "f32", "channels": 1, "shape": [64, 16]}
    return {**small, "storages": ["buffer"], "vectorWidths": [1, 4], **fields}


def wait_until(condition, timeout=TIMEOUT):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.01)
    return value


def merged(env, changes):
    """A value of None removes the variable."""
    return {k: str(v) for k, v in {**env, **(changes or {})}.items() if v is not None}


class VarlinkError(Exception):
    def __init__(self, reply):
        self.error = reply["error"]
        self.name = self.error.rpartition(".")[2]
        self.parameters = reply.get("parameters") or {}
        self.message = self.parameters.get("message", "")
        super().__init__(f"{self.error}: {self.parameters}")


class Client:
    """One connection. A method name without a dot belongs to the tuner's interface."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.pending = b""
        try:
            self.socket.connect(str(path))
        except OSError:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, method, parameters=None, **flags):
        method = method if "." in method else f"{INTERFACE}.{method}"
        call = {"method": method, "parameters": parameters or {}, **flags}
        self.socket.sendall(json.dumps(call).encode() + b"\0")

    def receive(self):
        """The next whole reply. Raises EOFError once the daemon hangs up."""
        while b"\0" not in self.pending:
            data = self.socket.recv(1 << 16)
            if not data:
                raise EOFError("the daemon closed the connection")
            self.pending += data
        message, _, self.pending = self.pending.partition(b"\0")
        return json.loads(message)

    def replies(self):
        """The parameters of each reply to one call. Raises VarlinkError."""
        while True:
            reply = self.receive()
            if "error" in reply:
                raise VarlinkError(reply)
            yield reply.get("parameters") or {}
            if not reply.get("continues"):
                return

    def call(self, method, **parameters):
        self.send(method, parameters)
        (reply,) = self.replies()
        return reply

    def stream(self, method, **parameters):
        self.send(method, parameters, more=True)
        return list(self.replies())


def run_tunectl(env, *arguments, status=0, **options):
    """Asserts the exit status, unless that is None. Options go to subprocess.run."""
    options = {"timeout": TIMEOUT, "capture_output": True, "text": True, **options}
    done = subprocess.run([TUNECTL, *map(str, arguments)], env=env, check=False, **options)
    assert status in (None, done.returncode), f"{done.returncode}\n{done.stdout}{done.stderr}"
    return done


class Daemon:
    """A daemon whose socket, database, config and log lie in `folder`."""

    def __init__(self, folder, env, flags=(), config=None, policy="manual"):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.socket = folder / "socket"
        self.database = folder / "results.db"
        self.config = folder / "config.json"
        self.log_file = folder / "log"
        self.env = merged(env, {"LAYOUTTUNE_SOCKET": self.socket})
        self.process = None
        self.write_config({} if config is None else config)
        self.command = [DAEMON, "--socket", self.socket, "--database", self.database]
        self.command += ["--config", self.config, *(["--policy", policy] if policy else [])]
        self.command += flags

    def write_config(self, config):
        self.config.write_text(config if isinstance(config, str) else json.dumps(config))

    def spawn(self, **options):
        """Starts it without waiting. Options go to subprocess.Popen."""
        with self.log_file.open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
            self.process = subprocess.Popen(self.command, env=self.env, **options)
        return self

    def start(self, **options):
        """Returns once it has listed its devices."""
        self.spawn(**options)
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, f"the daemon ended:\n{self.log()}"
        try:
            self.call("ListDevices")
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        return True

    def stop(self):
        """Asserts a clean end, and that no sanitizer found anything in it or in its workers."""
        self.process.terminate()
        try:
            status = self.process.wait(TIMEOUT)
        finally:
            self.kill()
        assert status == 0, f"the daemon ended with {status}:\n{self.log()}"
        assert not re.search("ERROR: .*Sanitizer|runtime error:", self.log()), self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        return self.start()

    def wait(self):
        """The exit status of a daemon that is expected to end by itself."""
        status = self.process.wait(TIMEOUT)
        self.process = None
        return status

    def log(self):
        return self.log_file.read_text(errors="replace")

    def workers(self):
        """The process ids of its children."""
        found = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [int(pid) for pid in found.stdout.split()]

    def connect(self):
        return Client(self.socket)

    def call(self, method, **parameters):
        with self.connect() as client:
            return client.call(method, **parameters)

    def stream(self, method, **parameters):
        with self.connect() as client:
            return client.stream(method, **parameters)

    def query(self, problem, **parameters):
        return self.call("Query", problem=problem, **parameters)

    def tune(self, problem, effort="quick", **parameters):
        return self.call("Tune", problem=problem, effort=effort, **parameters)["answer"]

    def tunectl(self, *arguments, env=None, **options):
        return run_tunectl(merged(self.env, env), *arguments, **options)
