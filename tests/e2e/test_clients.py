"""Clients that misbehave, the limits, and who may do what."""

import contextlib
import grp
import json
import os
import re
import resource
import socket
import subprocess
from pathlib import Path

import pytest
from harness import INTERFACE, VarlinkError, problem, wait_until
from records import END, HEADER

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
SANITIZED = "ASAN_OPTIONS" in os.environ
NOBODY = 65534
MIB = 1 << 20


def resident_bytes(daemon, field="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024


def open_files(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def connect_as(daemon, uid, gid=NOBODY, groups=()):
    """The kernel notes a client's credentials when it connects."""
    daemon.folder.parent.chmod(0o755)
    own_groups = os.getgroups()
    try:
        os.setgroups(groups)
        os.setegid(gid)
        os.seteuid(uid)
        return daemon.connect()
    finally:
        os.seteuid(0)
        os.setegid(os.getgid())
        os.setgroups(own_groups)


def test_garbage_gets_an_error_that_names_it(daemon):
    query = f'{{"method":"{INTERFACE}.Query",'.encode()
    cases = {
        b"": "JSON",
        b"GET / HTTP/1.1\r\n": "JSON",
        b'{"method":"\xff"}': "JSON",
        b"[" * 50_000: "JSON",
        b"[" + b"{}," * 300_000 + b"{}]": "objects and arrays",
        b"[]": "object",
        b"{}": "method",
        query + b'"parameters":[]}': "parameters",
        query + b'"more":1}': "more",
        query + b'"upgrade":true}': "upgrade",
    }
    with daemon.connect() as client:
        for message, words in cases.items():
            client.socket.sendall(message + b"\0")
            reply = client.receive()
            assert reply["error"]
            assert words in reply["parameters"]["message"]
        assert client.call("Query", problem=problem())["source"] == "default"


def test_a_message_is_limited_to_one_mib_and_refused_before_it_ends(daemon):
    call = json.dumps({"method": f"{INTERFACE}.GetStatus"}).encode()
    with daemon.connect() as client:
        client.socket.sendall(call.ljust(MIB) + b"\0")
        assert "error" not in client.receive()
        client.socket.sendall(call.ljust(MIB + 1))
        assert "1 MiB" in client.receive()["parameters"]["message"]
        client.socket.sendall(b"x" * MIB + b"\0")
        assert client.call("GetStatus")["jobs"] == []

        huge = {"name": "huge", "source": " " * (256 * 1024 + 1)}
        with pytest.raises(VarlinkError, match="256 KiB"):
            client.call("Tune", problem=problem(pattern="huge"), workloads=[huge])


def test_clients_that_stall_or_never_read_cost_little_and_leave_nothing(daemon):
    idle_files = open_files(daemon)
    assert SANITIZED or resident_bytes(daemon) <= 10e6
    parameters = {"interface": INTERFACE}
    call = {"method": "org.varlink.service.GetInterfaceDescription", "parameters": parameters}
    with contextlib.ExitStack() as stack:
        patient = stack.enter_context(daemon.connect())
        patient.socket.sendall(b'{"method":')
        for _ in range(80):
            with contextlib.suppress(ConnectionError):
                stack.enter_context(daemon.connect()).socket.sendall(b" " * (MIB - 1))
        for _ in range(20):
            deaf = stack.enter_context(daemon.connect()).socket
            deaf.setblocking(False)
            deaf.send((json.dumps(call).encode() + b"\0") * 10_000)

        assert daemon.query(problem())["source"] == "default"
        patient.socket.sendall(f'"{INTERFACE}.GetStatus"}}\0'.encode())
        assert patient.receive()["parameters"]["policy"] == "manual"
        assert SANITIZED or resident_bytes(daemon, "VmHWM") < 64e6
    wait_until(lambda: open_files(daemon) <= idle_files)


def test_a_user_is_limited_to_256_connections(daemon):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(daemon.connect()) for _ in range(256)]
        assert clients[-1].call("GetStatus")
        with daemon.connect() as refused:
            reply = refused.receive()
        assert reply["error"] == f"{INTERFACE}.LimitExceeded"
        assert "256" in reply["parameters"]["message"]

        clients[0].socket.shutdown(socket.SHUT_WR)
        assert clients[0].socket.recv(1) == b""
        assert clients[1].call("GetStatus")
        assert daemon.call("GetStatus")


@needs_root
def test_a_thousand_connections_of_several_users_are_all_served(daemon):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect_as(daemon, NOBODY - i % 4)) for i in range(1000)]
        for width, client in enumerate(clients, 1):
            client.send("Query", {"problem": problem(shape=[width, 4])})
        for width, client in enumerate(clients, 1):
            assert client.receive()["parameters"]["arrays"][0]["shape"] == [width, 4]
        assert SANITIZED or resident_bytes(daemon, "VmHWM") < 64e6


@needs_root
def test_another_user_may_ask_but_not_tune(daemon):
    with connect_as(daemon, NOBODY) as client:
        assert client.call("Query", problem=problem())["source"] == "default"
        assert client.call("ListResults")["results"] == []
        assert client.call("GetStatus")["mayTune"] is False
        for method in (
            "Tune",
            "Retune",
            "Rescan",
            "RunProbe",
            "Import",
            "RemoveWorkload",
            "Cancel",
        ):
            with pytest.raises(VarlinkError, match="PermissionDenied.*group layouttune"):
                client.stream(method, problem=problem(), background=True)
    assert daemon.call("GetStatus")["jobs"] == []


@needs_root
def test_kernel_source_is_exported_only_to_those_who_may_tune(daemon):
    source = "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, 1); }"
    daemon.tune(problem(pattern="k"), workloads=[{"name": "k", "source": source}], background=True)
    daemon.call("Cancel")
    own = daemon.call("Export")
    assert own["records"][1]["workload"]["source"] == source
    assert "withheldWorkloads" not in own
    with connect_as(daemon, NOBODY) as client:
        assert client.call("Export") == {"records": [HEADER, END], "withheldWorkloads": 1}


@needs_root
def test_members_of_the_group_may_tune(folder, make_daemon):
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("the daemon gets a group file of its own in a mount namespace")
    gid = max(group.gr_gid for group in grp.getgrall() if group.gr_gid < NOBODY) + 1
    (folder / "group").write_text(f"layouttune:x:{gid}:\n")
    daemon = make_daemon(start=False)
    script = 'mount --bind "$0" /etc/group && exec "$@"'
    daemon.command = ["unshare", "--mount", "sh", "-c", script, folder / "group", *daemon.command]
    daemon.start()

    for primary, others, allowed in [(gid, [], True), (1, [2, gid], True), (1, [2, 3], False)]:
        with connect_as(daemon, NOBODY, primary, others) as client:
            assert client.call("GetStatus")["mayTune"] is allowed
            client.send("Cancel")
            assert ("error" not in client.receive()) is allowed
