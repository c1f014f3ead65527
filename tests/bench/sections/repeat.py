"""How often ten tunes of one problem agree."""

import json
from collections import Counter

from rig.problem import Problem
from rig.report import Report, describe
from rig.session import Session


def run(session: Session, report: Report) -> None:
    shape = session.by_device((7680, 4320), (1920, 1080))
    problem = session.sized(Problem("stencil", "u8", 3, shape))
    with session.new_daemon() as daemon:
        recipes = [session.tune_on(daemon, problem)["recipe"] for _ in range(10)]
    counts = Counter(json.dumps(recipe, sort_keys=True) for recipe in recipes).most_common()
    note = "; ".join(f"{n}: {describe(json.loads(recipe))}" for recipe, n in counts)
    report.figure(f"{problem}: tunes that agree, of ten", counts[0][1], "", at_least=9, note=note)
