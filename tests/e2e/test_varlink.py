"""The protocol as the Varlink specification has it, and as an independent client sees it."""

import json
import socket

import pytest
import varlink
from harness import INTERFACE, REPO, VarlinkError, problem, wait_until

SERVICE = "org.varlink.service"


def error_of(client, method, **parameters):
    with pytest.raises(VarlinkError) as caught:
        client.call(method, **parameters)
    return caught.value


def test_the_service_describes_itself_and_has_every_method_it_describes(daemon):
    info = daemon.call(f"{SERVICE}.GetInfo")
    assert set(info) == {"vendor", "product", "version", "url", "interfaces"}
    assert info["interfaces"] == [SERVICE, INTERFACE]
    with daemon.connect() as client:
        for name in info["interfaces"]:
            text = client.call(f"{SERVICE}.GetInterfaceDescription", interface=name)["description"]
            assert text == (REPO / "schema/protocol" / f"{name}.varlink").read_text()
            for line in text.splitlines():
                if line.startswith("method "):
                    method = line.split()[1].partition("(")[0]
                    client.send(f"{name}.{method}", {"device": {"id": "none"}})
                    assert "NotFound" not in client.receive().get("error", ""), method


def test_standard_errors_name_what_is_wrong_and_keep_the_connection(daemon):
    describe = f"{SERVICE}.GetInterfaceDescription"
    cases = [
        ("a.b.Query", {}, "InterfaceNotFound", {"interface": "a.b"}),
        (describe, {"interface": "a.b"}, "InterfaceNotFound", {"interface": "a.b"}),
        ("Guess", {}, "MethodNotFound", {"method": f"{INTERFACE}.Guess"}),
        (describe, {}, "InvalidParameter", {"parameter": "interface"}),
        ("Query", {}, "InvalidParameter", {"parameter": "problem"}),
        ("Query", {"problem": problem(), "device": 1}, "InvalidParameter", {"parameter": "device"}),
        (
            "Tune",
            {"problem": problem(), "effort": "x"},
            "InvalidParameter",
            {"parameter": "effort"},
        ),
        ("Cancel", {"id": "1"}, "InvalidParameter", {"parameter": "id"}),
        ("Retune", {}, "ExpectedMore", {}),
    ]
    with daemon.connect() as client:
        for method, parameters, name, details in cases:
            error = error_of(client, method, **parameters)
            assert error.error == f"{SERVICE}.{name}"
            assert details.items() <= error.parameters.items()

        error = error_of(client, "Query", problem=problem(channels=33))
        assert "32" in error.message
        error = error_of(client, "Query", problem=problem(), device={"id": "abacus"})
        assert (error.name, "abacus" in error.message) == ("NoDevice", True)
        assert error_of(client, "Tune", problem=problem(pattern="unheard")).name == "NotFound"
        assert client.call("Query", problem=problem(pattern="unheard"))["source"] == "default"


def test_absent_null_and_empty_parameters_are_alike(daemon):
    call = {"method": f"{INTERFACE}.ListDevices"}
    with daemon.connect() as client:
        expected = {"parameters": client.call("ListDevices")}
        for extra in ({}, {"parameters": None}, {"more": True}, {"oneway": None, "more": False}):
            client.socket.sendall(json.dumps(call | extra).encode() + b"\0")
            assert client.receive() == expected


def test_pipelined_calls_are_answered_in_order_and_oneway_calls_not_at_all(daemon):
    with daemon.connect() as client:
        client.send("Rescan")
        for width in range(1, 500):
            client.send("Query", {"problem": problem(shape=[width, 4])}, oneway=True)
            client.send("Guess", oneway=True)
            client.send("Query", {"problem": problem(shape=[width, 4])})
        client.socket.shutdown(socket.SHUT_WR)
        assert client.receive()["parameters"]["devices"]
        for width in range(1, 500):
            assert client.receive()["parameters"]["arrays"][0]["shape"] == [width, 4]
        with pytest.raises(EOFError):
            client.receive()


def test_a_oneway_tune_outlives_its_connection(faults, daemon):
    assert daemon.query(problem())["source"] == "default"
    with daemon.connect() as client:
        client.send("Tune", {"problem": problem(), "effort": "quick"}, oneway=True)
    wait_until(lambda: daemon.query(problem())["source"] == "measured")


def test_an_independent_client_introspects_queries_and_follows_a_tune(faults, daemon):
    with varlink.Client.new_with_address(f"unix:{daemon.socket}") as client:
        assert set(client.get_interfaces()) >= {INTERFACE}
        with client.open(INTERFACE) as tuner:
            assert tuner.ListDevices()["devices"][0]["name"]
            assert tuner.Query(problem())["source"] == "default"
            *steps, last = tuner.Tune(problem=problem(), effort="quick", _more=True)
            assert tuner.Query(problem())["layout"] == last["answer"]["layout"]

    assert last["answer"]["source"] == "measured"
    reached = [step["progress"]["permille"] for step in steps]
    assert reached == sorted(reached)
    assert reached[0] == 0 < reached[-1] <= 1000
    assert steps[-1]["progress"]["remainingMs"] >= 0
