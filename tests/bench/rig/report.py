"""Prints each figure as it is measured, and keeps it for the JSON file."""

import json
from pathlib import Path


class Report:
    def __init__(self, path: Path, judged: bool) -> None:
        self.path, self.judged = path, judged
        path.touch()

    def figure(
        self,
        name: str,
        value: float,
        unit: str,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        note: str = "",
    ) -> float:
        target, met = "", None
        if at_least is not None:
            target, met = f">= {at_least:g}", bool(value >= at_least)
        if at_most is not None:
            target, met = f"<= {at_most:g}", bool(value <= at_most)
        if not self.judged:
            met = None
        verdict = {True: "met", False: "MISSED", None: ""}[met]
        number = f"{value:.0f}" if value >= 1000 or isinstance(value, int) else f"{value:#.4g}"
        print(f"  {name:<58} {number:>8} {unit:<4} {target:<9} {verdict:<6} {note}".rstrip())
        figure = {"name": name, "value": value, "unit": unit, "met": met, "note": note}
        with self.path.open("a") as file:
            print(json.dumps({**figure, "atLeast": at_least, "atMost": at_most}), file=file)
        return value

    def figures(self) -> list[dict]:
        return [json.loads(line) for line in self.path.read_text().splitlines()]


def duration(ns: float) -> str:
    return f"{ns / 1e3:.1f} us" if ns < 1e6 else f"{ns / 1e6:.2f} ms"


def against(first_ns: float, second_ns: float) -> str:
    return f"{duration(first_ns)} / {duration(second_ns)}"


def describe(recipe: dict) -> str:
    """A recipe on one line."""

    def others(part: dict, *known: str) -> list[str]:
        rest = {key: value for key, value in part.items() if key not in known}
        return [
            key if value is True or key == "tile" else f"{key} {value}"
            for key, value in rest.items()
        ]

    def array(part: dict) -> str:
        words = [part["storage"], part["order"]]
        return " ".join(words + others(part, "storage", "order"))

    def kernel(part: dict) -> str:
        words = [f"w{part['vectorWidth']}", "x".join(map(str, part["workGroup"]))]
        return " ".join(words + others(part, "vectorWidth", "workGroup"))

    arrays = dict.fromkeys(map(array, recipe["arrays"]))
    return ", ".join([" > ".join(arrays), *map(kernel, recipe["kernels"])])
