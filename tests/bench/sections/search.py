"""The winner against an exhaustive search and five rules of thumb, all timed afresh."""

import copy
import json
import time
from dataclasses import replace
from statistics import fmean, geometric_mean

import numpy as np
from harness import Daemon
from rig import BenchError, each
from rig.library import TYPES
from rig.problem import Problem
from rig.report import Report, describe
from rig.session import Session
from rig.timing import race

PATTERNS = ["map", "stencil", "gather", "transpose", "channel"]
GPU_FORMATS = [("u8", 3), ("f32", 1), ("u8", 4)]
GPU_SHAPES = [(8192, 4096), (5999, 4001)]
# A CPU's driver compiles for each work-group, so its searches keep to few kernels.
CPU_FORMATS = [("u8", 1), ("f32", 1)]
CPU_SHAPES = [(1024, 1024), (1499, 701), (640, 1600)]
AS_GOOD = 1.02


def timed(result: dict) -> list[dict]:
    """The recipes that the search timed, fastest first."""
    candidates = [c for c in result["candidates"] if c["outcome"] == "timed"]
    return [c["recipe"] for c in sorted(candidates, key=lambda c: c["timeNs"])]


def rule_recipe(exhaustive: dict, width: int = 1, **array: object) -> dict:
    """Plain but for this, launched as the search's fastest candidate of that kind was."""
    recipe: dict = copy.deepcopy(exhaustive["plainRecipe"])
    for part in recipe["arrays"]:
        part.update(array)

    def kind(recipe: dict) -> tuple:
        first, kernel = recipe["arrays"][0], recipe["kernels"][0]
        return first["storage"], first["order"], kernel["vectorWidth"], bool(kernel.get("tile"))

    recipe["kernels"][0]["vectorWidth"] = width
    alike = [other for other in timed(exhaustive) if kind(other) == kind(recipe)]
    if alike and kind(recipe) != kind(exhaustive["plainRecipe"]):
        recipe["kernels"] = alike[0]["kernels"]
    return recipe


def rules(session: Session, problem: Problem, exhaustive: dict) -> dict[str, dict]:
    pixel_bytes = np.dtype(TYPES[problem.type]).itemsize * problem.channels
    preferred = min(max(session.device["preferredVectorWidth"], 1), 16)
    within_16_bytes = max(w for w in (1, 2, 4, 8, 16) if w * pixel_bytes <= 16)
    image = rule_recipe(exhaustive, storage="image")
    if problem.channels == 3:
        image = rule_recipe(exhaustive, storage="image", order="padded")
        if problem.pattern == "channel":
            image["arrays"][1]["order"] = "interleaved"
    return {
        "plain": exhaustive["plainRecipe"],
        "pitch rounded to 512 bytes": rule_recipe(exhaustive, alignBytes=512),
        "the preferred vector width": rule_recipe(exhaustive, preferred),
        "16 bytes per work-item": rule_recipe(exhaustive, within_16_bytes, alignBytes=16),
        "always an image": image,
    }


def time_recipes(session: Session, problem: Problem, recipes: dict[str, dict]) -> dict[str, float]:
    """Equal recipes are timed once. An image that the device lacks is left out."""
    keys = {name: json.dumps(recipe, sort_keys=True) for name, recipe in recipes.items()}
    with session.setup(replace(problem, storages=None)) as setup:
        contenders = {}
        for name, key in keys.items():
            try:
                if key not in contenders:
                    contenders[key] = setup.contender(name, recipes[name])
            except BenchError as error:
                if name != "always an image":
                    raise
                print(f"  {problem}: no image: {error}")
        times = dict(zip(contenders, race(*contenders.values(), rounds=21), strict=True))
    return {name: times[key] for name, key in keys.items() if key in times}


def measure(
    session: Session, report: Report, searcher: Daemon, problem: Problem
) -> dict[str, float]:
    """The times of the winner, the exhaustive search's best and each rule."""
    start = time.monotonic()
    winner = session.tune(problem)["recipe"]
    exhaustive = session.tune_on(searcher, problem, "quick" if session.smoke else "exhaustive")
    # A tie goes to the simpler layout, so its fastest candidate may not be its winner.
    best = {"chosen": exhaustive["recipe"], "fastest": timed(exhaustive)[0]}
    ns = time_recipes(
        session, problem, {"winner": winner, **best, **rules(session, problem, exhaustive)}
    )
    name = min(best, key=ns.__getitem__)
    note = f"{describe(winner)} / {describe(best[name])}"
    note += f"; {len(timed(exhaustive))} timed; {time.monotonic() - start:.1f} s"
    report.figure(f"{problem}: winner / exhaustive", ns["winner"] / ns[name], "x", note=note)
    return {"exhaustive": ns[name], **{key: ns[key] for key in ns if key not in best}}


def summarise(session: Session, report: Report, rows: list[dict[str, float]]) -> None:
    losses = [row["winner"] / row["exhaustive"] for row in rows]
    mean, worst = session.by_device((1.02, 1.08), (1.10, None))
    report.figure("problems", len(rows), "", at_least=30)
    report.figure("winner / exhaustive, mean", fmean(losses), "x", at_most=mean)
    report.figure("winner / exhaustive, worst", max(losses), "x", at_most=worst)
    names = dict.fromkeys(name for row in rows for name in row)
    for rule in (name for name in names if name not in ("winner", "exhaustive")):
        ratios = [row[rule] / row["winner"] for row in rows if rule in row]
        good = sum(ratio <= AS_GOOD for ratio in ratios)
        note = f"worst {max(ratios):.2f}x; within 2% on {good} of {len(ratios)}"
        report.figure(f"{rule} / winner, geometric mean", geometric_mean(ratios), "x", note=note)


def run(session: Session, report: Report) -> None:
    patterns = session.by_device(PATTERNS, [*PATTERNS[:-1], "column"])
    storages = session.by_device(None, ("buffer",))
    # One channel has nothing to leave out, so `channel` takes four instead.
    problems = [
        session.sized(
            Problem(name, element, 4 if (name, n) == ("channel", 1) else n, shape, None, storages)
        )
        for element, n in session.by_device(GPU_FORMATS, CPU_FORMATS)
        for name in patterns
        for shape in session.by_device(GPU_SHAPES, CPU_SHAPES)
    ]
    problems = problems[:: 9 if session.smoke else 1]
    rows: list[dict[str, float]] = []
    # Its own daemon keeps each search from starting at the other's winner.
    with session.new_daemon() as searcher:
        try:
            each(lambda problem: rows.append(measure(session, report, searcher, problem)), problems)
        finally:
            if rows:
                summarise(session, report, rows)
