"""Candidates that are broken on purpose, in kernels whose usual test data tells nothing."""

import pytest
from fakes import IMPATIENT, candidates, launches, rule
from harness import problem

# A broken candidate reads its left neighbour where the fault is. `fault` is a scalar, so that all
# mutants of a kernel share their compiled code.
FAULTS = {
    "none": "false",
    "edge row": "lt_y == lt_height(src) - 1",
    "channel": "c == 1",
    "tail": "lt_x >= lt_width(src) / 4 * 4",
    "lane": "lt_x % 4 == 2",
}
BROKEN = " || ".join(f"(fault == {n} && {at})" for n, at in enumerate(FAULTS.values()))
PIXELS = """
LT_KERNEL(own, LT_IN(src), LT_OUT(dst), LT_ARG(int, fault)) {
    LT_EACH_CHANNEL (src, c) {
        float v = lt_read_near(src, c, LT_WIDTH > 1 && (%s) ? -1 : 0, 0);
        lt_write(dst, c, %s);
    }
}"""
KERNELS = {
    "thresholded": "v > 128",
    "saturating": "fmin(v * 1e9f + 1, 0.5f) + fmax(v, 300.0f)",
    "NaN-making": "sqrt(-2 - v)",
    "tiny-valued": "v * 1e-9f",
    "varied, with a branch never taken": "v > 2 ? v : lt_read(src, c)",
}
FAST_VECTORS = rule("vectors", launches("own", width=4), {"ns": 250_000})


def tune(daemon, source, manifest, **fields):
    asked = problem(**{"pattern": "own", "channels": 2, "shape": [203, 24], **fields})
    text = {"name": "own", "source": source, "manifest": manifest}
    return daemon.tune(asked, workloads=[text]), asked


def caught(answer):
    return answer["layout"]["vectorWidth"] == 1 and "rejected" in answer.get("note", "")


@pytest.mark.parametrize("kernel", KERNELS)
def test_no_mutant_wins(faults, daemon, kernel):
    faults.set(FAST_VECTORS)
    source = PIXELS % (BROKEN, KERNELS[kernel])
    answers = [
        tune(daemon, source, f'{{"scalars": {{"fault": {n}}}}}')[0] for n in range(len(FAULTS))
    ]

    assert answers[0]["layout"]["vectorWidth"] == 4 and "note" not in answers[0]
    assert sum(map(caught, answers)) == len(FAULTS) - 1


def test_a_sum_that_leaves_out_an_edge_within_its_tolerance_never_wins(faults, daemon):
    faults.set(FAST_VECTORS)
    source = """LT_SUM_KERNEL(own, LT_IN(src), LT_SUM(sum), LT_ARG(int, fault)) {
        if (!(LT_WIDTH > 1 && fault && lt_y == lt_height(src) - 1))
            lt_add(sum, 0, lt_read(src, 0));
    }"""
    right, wrong = (
        tune(daemon, source, f'{{"scalars": {{"fault": {n}}}}}', channels=1, shape=[64, 4000])[0]
        for n in (0, 1)
    )
    assert right["layout"]["vectorWidth"] == 4 and "note" not in right
    assert caught(wrong)


def test_a_check_that_no_data_can_fail_says_so(daemon):
    source = PIXELS % ("false", "c ? v : v == 12345.678f")
    answer, asked = tune(daemon, source, '{"scalars": {"fault": 0}}', vectorWidths=[1])

    assert answer["source"] == "measured"
    for note in answer["note"], daemon.query(asked)["note"]:
        assert "nothing about channel 0 of dst" in note and '"range" or "samples"' in note

    manifest = '{"scalars": {"fault": 0}, "arrays": {"src": {"samples": [1, 12345.678, 3]}}}'
    assert "nothing" not in tune(daemon, source, manifest, vectorWidths=[1])[0].get("note", "")


def test_values_that_index_a_table_stay_in_their_range(faults, daemon):
    source = """__constant float table[4] = {5, 6, 7, 8};
    LT_KERNEL(own, LT_IN(src), LT_OUT(dst)) {
        int i = lt_read(src, 0) * 3.5f;
        lt_write(dst, 0, i < 0 || i > 3 ? LT_WIDTH : table[i]);
    }"""
    answer, asked = tune(daemon, source, None, channels=1)

    assert not candidates(daemon, asked, "rejected") and "note" not in answer


def test_a_kernel_that_crashes_on_wider_data_still_tunes(make_daemon):
    source = """LT_KERNEL(own, LT_IN(src), LT_OUT(dst)) {
        if (lt_read(src, 0) > 1)
            *(volatile __global int *)8 = 0;
        lt_write(dst, 0, 7);
    }"""
    answer, _ = tune(make_daemon(config=IMPATIENT), source, None, channels=1, vectorWidths=[1])

    assert answer["source"] == "measured" and "proves nothing" in answer["note"]
