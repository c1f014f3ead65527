"""GPUs as real drivers describe them: displays, watchdogs, old versions and names that change."""

import struct

import pytest
from fakes import LAUNCH, info, refusal, rule
from harness import problem, wait_until
from records import PICTURE, load, maker

GPU = info("type", 4)
AUTO = {"policy": "auto", "catalogue": [problem()]}
STUCK = rule("stuck", {"call": "clCreateBuffer"}, {"hang": True})
AT_SLOT_3 = [
    info("extensions", "cl_khr_pci_bus_info"),
    info("pci_address", struct.pack("4I", 0, 3, 0, 0)),
]
WATCHDOG = [info("extensions", "cl_nv_device_attribute_query"), info("watchdog", 1)]


def devices(daemon):
    return daemon.call("ListDevices")["devices"]


def origins(daemon):
    return [job["origin"] for job in daemon.call("GetStatus")["jobs"]]


def plug(folder, address, state):
    """Makes what Linux shows of a connector, and returns the variable that leads there."""
    connector = folder / f"sys/devices/{address}/drm/card0/card0-DP-1"
    if not connector.exists():
        connector.mkdir(parents=True)
        (folder / "sys/class/drm").mkdir(parents=True)
        (folder / "sys/class/drm/card0-DP-1").symlink_to(connector)
    (connector / "enabled").write_text(f"{state}\n")
    return {"LAYOUTTUNE_SYSFS": folder / "sys"}


@pytest.mark.parametrize(
    ("facts", "address", "state", "spared"),
    [
        (WATCHDOG, "0000:03:00.0", "disabled", True),
        (AT_SLOT_3, "0000:03:00.0", "enabled", True),
        ([], "platform/display", "enabled", True),
        (AT_SLOT_3, "0000:04:00.0", "enabled", False),
        (AT_SLOT_3, "0000:03:00.0", "disabled", False),
    ],
    ids=["watchdog", "display", "on-chip", "another-gpus-display", "unplugged"],
)
def test_policy_auto_spares_a_gpu_that_a_person_looks_at(
    folder, faults, make_daemon, facts, address, state, spared
):
    faults.set(GPU, STUCK, *facts)
    daemon = make_daemon(config=AUTO, policy=None, env=plug(folder, address, state))
    assert devices(daemon)[0].get("display", False) == spared
    daemon.query(PICTURE)
    assert origins(daemon) == ([] if spared else ["catalogue", "query"])
    assert ("tuneDisplays" in daemon.log()) == spared


def test_a_display_is_tuned_when_asked_or_opted_in(faults, make_daemon):
    faults.set(GPU, STUCK, *WATCHDOG)
    daemon = make_daemon(config=AUTO, policy=None)
    daemon.tune(PICTURE, background=True)
    wait_until(lambda: faults.fired("stuck"))
    assert origins(daemon) == ["background"]

    daemon.write_config(AUTO | {"tuneDisplays": True})
    assert origins(daemon.restart()) == ["catalogue"]


def test_a_screen_that_comes_on_ends_the_policys_jobs(folder, faults, make_daemon):
    faults.set(GPU, STUCK, *AT_SLOT_3)
    daemon = make_daemon(config=AUTO, policy=None, env=plug(folder, "0000:03:00.0", "disabled"))
    assert origins(daemon) == ["catalogue"]
    plug(folder, "0000:03:00.0", "enabled")
    wait_until(lambda: not origins(daemon) and not daemon.workers())


def test_twins_with_one_address_have_their_own_ids(faults, make_daemon):
    faults.set(GPU, *AT_SLOT_3)
    daemon = make_daemon(env={"POCL_DEVICES": "pthread pthread"})
    first, second = devices(daemon)
    assert first["location"] == second["location"] == "0000:03:00.0"
    assert first["id"] != second["id"]
    assert daemon.tunectl("devices").stdout.count("0000:03:00.0") == 2
    assert daemon.tunectl("doctor", "--json").stdout.count("has the same location") == 2


def test_an_opencl_1_1_gpu_is_listed_with_the_reason_and_never_the_default(faults, make_daemon):
    old = [info("type", 4, device=0), info("version", "OpenCL 1.1 Mesa 22.3.6", device=0)]
    faults.set(*old, STUCK, rule("context", {"call": "clCreateContext"}))
    daemon = make_daemon(config=AUTO, policy=None, env={"POCL_DEVICES": "basic pthread"})
    gpu, cpu = devices(daemon)
    assert "older than OpenCL 1.2" in gpu["unusable"] and "unusable" not in cpu
    assert f"{gpu['id']} cannot be used: " in daemon.tunectl("devices").stdout

    assert daemon.query(problem())["deviceName"] == cpu["name"]
    assert [job["deviceName"] for job in daemon.call("GetStatus")["jobs"]] == [cpu["name"]]
    for method in ("Tune", "Retune", "RunProbe"):
        error = refusal(daemon.stream, method, problem=problem(), device={"id": gpu["id"]})
        assert error.name == "Unsupported" and "OpenCL 1.2" in error.message


def key(*texts):
    """FNV-1a, as docs/formats.md gives it."""
    value = 0xCBF29CE484222325
    for byte in "".join(texts).encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def as_release_1_saw(device, name):
    """The model and id that release 1.0 made from the name as the driver gives it."""
    texts = device["vendor"], name, device["platform"], str(device["computeUnits"])
    model = key(*(f"{text}\0" for text in texts))
    return model, key(model, device["location"])


@pytest.mark.parametrize(
    ("before", "after", "other"),
    [
        (
            "AMD Radeon RX 6800 (navi21, LLVM 15.0.6, DRM 3.49, 6.1.0-13-amd64)",
            "AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.61, 6.12.9+bpo-amd64)",
            "AMD Radeon RX 6800 (navi22, LLVM 15.0.6, DRM 3.49, 6.1.0-13-amd64)",
        ),
        (
            "AMD Radeon RX 580 Series (POLARIS10, DRM 3.40.0, 5.10.0-8-amd64, LLVM 11.0.1)",
            "AMD Radeon RX 580 Series (polaris10, LLVM 15.0.6, DRM 3.49, 6.1.0-13-amd64)",
            "AMD Radeon RX 570 Series (polaris10, LLVM 15.0.6, DRM 3.49, 6.1.0-13-amd64)",
        ),
        (
            "llvmpipe (LLVM 15.0.6, 256 bits)",
            "llvmpipe (LLVM 19.1.7, 256 bits)",
            "llvmpipe (LLVM 15.0.6, 128 bits)",
        ),
    ],
    ids=["radeonsi", "older-order", "llvmpipe"],
)
def test_a_mesa_update_is_the_same_model_and_makes_results_stale(
    faults, make_daemon, before, after, other
):
    def source_as(name):
        faults.set(GPU, info("name", name))
        daemon.call("Rescan")
        return daemon.query(PICTURE)["source"]

    faults.set(GPU, info("name", before))
    daemon = make_daemon()
    (device,) = devices(daemon)
    assert device["formerModel"] == as_release_1_saw(device, before)[0]
    load(daemon, maker(daemon)(model=device["formerModel"], driver=device["formerDriver"]))
    assert daemon.query(PICTURE)["source"] == "measured"

    assert source_as(after) == "stale"
    assert devices(daemon)[0]["id"] == device["id"]
    assert source_as(other) == "default"
    assert source_as(before) == "measured"


def test_results_of_release_1_from_before_a_mesa_update_are_stale(faults, make_daemon):
    before = "llvmpipe (LLVM 15.0.6, 256 bits)"
    faults.set(GPU, info("name", "llvmpipe (LLVM 19.1.7, 256 bits)"))
    daemon = make_daemon()
    (device,) = devices(daemon)
    model, _ = as_release_1_saw(device, before)
    load(daemon, maker(daemon)(model=model, driver=device["formerDriver"], deviceName=before))
    assert daemon.query(PICTURE)["source"] == "stale"


CHIP = "gfx942:sramecc+:xnack-"


def test_rocm_boards_of_one_chip_are_told_apart_and_found_by_name(faults, make_daemon):
    boards = [
        info("board", f"AMD Instinct {b}", device=i) for i, b in enumerate(["MI300X", "MI325X"])
    ]
    faults.set(GPU, info("name", CHIP), *boards)
    daemon = make_daemon(env={"POCL_DEVICES": "pthread pthread"})
    first, second = devices(daemon)
    assert first["model"] != second["model"] and first["formerModel"] == second["formerModel"]

    load(daemon, maker(daemon)())
    assert daemon.query(PICTURE, device={"id": "MI300"})["source"] == "measured"
    assert daemon.query(PICTURE, device={"id": "mi325"})["source"] == "default"


def test_what_release_1_knew_a_rocm_board_by_still_works(faults, make_daemon):
    faults.set(
        GPU,
        info("name", CHIP),
        info("board", "AMD Instinct MI300X"),
        rule("launch", {"call": LAUNCH}),
    )
    daemon = make_daemon()
    (device,) = devices(daemon)
    model, former_id = as_release_1_saw(device, CHIP)
    keys = {"model": model, "driver": device["driver"]}
    load(daemon, maker(daemon)(**keys, deviceName=CHIP))
    for named in ({}, keys, {"id": former_id}, {"id": CHIP}):
        assert daemon.query(PICTURE, device=named)["source"] == "measured"

    daemon.write_config({"ignoreDevices": [former_id]})
    assert "ignoreDevices" in refusal(daemon.restart().tune, problem()).message
    assert not faults.fired("launch")
