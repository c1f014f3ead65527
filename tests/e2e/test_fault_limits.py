"""A device's limits, real and faked, decide what is tried and what is answered."""

import pytest
from fakes import array_of, candidates, info, kernel_of, launches, refusal, rule
from harness import problem

CL_INVALID_VALUE = -30
CL_R, CL_RG, CL_RGBA = 0x10B0, 0x10B2, 0x10B5
GIB = 1 << 30
IMAGES = rule("image", {"call": "clCreateImage"})


def fast_images(pattern):
    return rule("fast", launches(pattern, images=True), {"ns": 250_000})


def test_three_channels_are_compared_in_every_order_with_no_rgb_image(faults, daemon):
    rgb = problem(elementType="u8", channels=3, shape=[1920, 1080], storages=None, vectorWidths=[1])
    faults.set(IMAGES)
    daemon.tune(rgb)

    orders = {image["order"] for image in faults.fired("image")}
    assert orders and orders <= {CL_R, CL_RG, CL_RGBA}
    padding = {}
    for candidate in candidates(daemon, rgb, "timed"):
        padding.setdefault(array_of(candidate)["order"], []).append(candidate["paddingPercent"])
    least = {order: min(percents) for order, percents in padding.items()}
    assert least == {"interleaved": 0, "planar": 0, "padded": 33}


def test_pitch_alignment_counts_pixels(faults, make_daemon):
    extensions = "cl_khr_image2d_from_buffer cl_khr_fp64"
    faults.set(info("pitch_alignment", 64), info("extensions", extensions), IMAGES)
    daemon = make_daemon()
    storages = ["buffer", "image_from_buffer"]
    daemon.tune(
        problem(
            channels=4,
            shape=[1000, 1000],
            storages=storages,
            orders=["interleaved"],
            vectorWidths=[1],
        )
    )

    assert faults.fired("pitch_alignment")
    pitches = [image["pitch"] for image in faults.fired("image") if image["fromBuffer"]]
    assert pitches and all(pitch >= 16000 and pitch % 1024 == 0 for pitch in pitches)


@pytest.mark.parametrize("fake", [{"value": 0}, {"error": CL_INVALID_VALUE}], ids=["0", "fails"])
def test_no_pitch_alignment_rules_out_only_image_from_buffer(faults, make_daemon, fake):
    faults.set(info("pitch_alignment", **fake))
    daemon = make_daemon()
    anything = problem(storages=None, vectorWidths=[1])
    daemon.tune(anything)

    assert faults.fired("pitch_alignment")
    timed = {array_of(candidate)["storage"] for candidate in candidates(daemon, anything, "timed")}
    assert {"buffer", "image"} <= timed and "image_from_buffer" not in timed
    skipped = candidates(daemon, anything, "skipped")
    reasons = [c["reason"] for c in skipped if array_of(c)["storage"] == "image_from_buffer"]
    assert reasons and all("buffer" in reason for reason in reasons)


def test_long_array_is_folded_or_left_in_a_buffer(faults, make_daemon):
    faults.set(info("image_buffer_size", 65536), fast_images("gather"), IMAGES)
    daemon = make_daemon()
    table = problem(pattern="gather", shape=[1_000_003], storages=None, vectorWidths=[1])
    answer = daemon.tune(table)

    assert faults.fired("image_buffer_size") and faults.fired("fast")
    assert answer["layout"]["storage"] == "image"
    assert all(image["height"] > 1 and not image["fromBuffer"] for image in faults.fired("image"))


@pytest.mark.parametrize(
    "limit, storage, shape_at",
    [
        ("image_buffer_size", "image_buffer", lambda n: [n]),
        ("image_height", "image", lambda n: [64, n]),
        ("image_width", "image", lambda n: [n, 16]),
    ],
    ids=["1d", "height", "width"],
)
def test_estimates_obey_image_limits_to_the_texel(faults, make_daemon, limit, storage, shape_at):
    texels = 65536 if storage == "image_buffer" else 256
    faults.set(info(limit, texels), fast_images("map"))
    daemon = make_daemon()

    def sized(n):
        # Four channels fill a texel, so that it holds exactly one pixel.
        layouts = {"storages": ["buffer", storage], "orders": ["interleaved"], "vectorWidths": [1]}
        return problem(channels=4, shape=shape_at(n), **layouts)

    assert daemon.tune(sized(texels // 2))["layout"]["storage"] == storage
    assert faults.fired(limit)
    for n in (texels - 1, texels):
        answer = daemon.query(sized(n))
        assert (answer["source"], answer["layout"]["storage"]) == ("estimated", storage)
    assert daemon.query(sized(texels + 1))["layout"]["storage"] == "buffer"


HUGE = problem(channels=4, shape=[72480, 4096], storages=None, vectorWidths=None)


def test_array_over_4_gib_gets_a_buffer_with_wide_indexes(faults, make_daemon):
    faults.set(info("max_allocation", 8 * GIB), info("memory", 32 * GIB))
    daemon = make_daemon()
    answer = daemon.query(HUGE)

    assert faults.fired("max_allocation")
    assert answer["layout"]["storage"] == "buffer"
    assert 72480 * 4096 * 16 <= answer["layout"]["sizeBytes"] <= 8 * GIB
    small = daemon.query({**HUGE, "shape": [72480, 16]})
    assert small["recipe"] == answer["recipe"]
    assert "LT_INDEX=long" in answer["buildOptions"]
    assert "LT_INDEX=long" not in small["buildOptions"]


def test_array_past_the_allocation_limit_is_refused_by_name(faults, make_daemon):
    faults.set(info("max_allocation", GIB))
    daemon = make_daemon()

    assert faults.fired("max_allocation")
    for call in (daemon.query, daemon.tune):
        message = refusal(call, HUGE).message
        assert "alloc" in message and str(GIB) in message


def test_a_tile_that_outgrows_local_memory_is_skipped_before_launch(faults, daemon):
    turned = problem(
        pattern="transpose", channels=4, shape=[128, 128], orders=["interleaved"], vectorWidths=[1]
    )
    slow = rule("untiled", launches("transpose", localBytes=0), {"ns": 2_000_000})
    faults.set(slow)
    winner = kernel_of(daemon.tune(turned))
    assert winner["tile"]

    # Room for the winner's pixels, less one byte.
    room = winner["workGroup"][0] * winner["workGroup"][1] * winner.get("steps", 1) * 16 - 1
    faults.set(slow, info("local_memory", room), rule("launch", launches("transpose")))
    daemon.call("Rescan")
    assert kernel_of(daemon.tune(turned)) != winner

    assert faults.fired("local_memory")
    assert max(launch["localBytes"] for launch in faults.fired("launch")) <= room
    assert any("local memory" in each["reason"] for each in candidates(daemon, turned, "skipped"))
    assert not candidates(daemon, turned, "failed")
