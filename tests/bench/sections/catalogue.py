"""The standard catalogue's time, from an empty database and empty compiler caches."""

import time

from rig.problem import Problem
from rig.report import Report, describe
from rig.session import Session


def run(session: Session, report: Report) -> None:
    tiny = {"catalogue": [session.sized(Problem("map", "f32", 1, (2, 2))).to_json()]}
    untuned = count = 0
    config = tiny if session.smoke else None
    with session.new_daemon(cold=True, config=config) as daemon, daemon.connect() as client:
        start = time.monotonic()
        retune = {"device": session.reference, "catalogue": True, "effort": session.effort}
        client.send("Retune", retune, more=True)
        for reply in client.replies():
            session.check_time()
            if not (change := reply.get("change")):
                continue
            count += 1
            about = change["problem"]
            pixel = f"{about['elementType']}x{about.get('channels', 1)}"
            name = f"{about.get('pattern', 'map')} {pixel}"
            if change["outcome"] != "tuned":
                untuned += 1
                print(f"  {name}: {change['outcome']}: {change.get('message')}")
                continue
            result = change["after"]
            gain = result["timing"]["plainNs"] / result["timing"]["timeNs"]
            note = f"{describe(result['recipe'])}; gain {gain:.2f} as stored"
            report.figure(name, result["tuningMs"] / 1000, "s", note=note)
        seconds = time.monotonic() - start
    target = session.by_device(60, None)
    report.figure(f"the catalogue's {count} problems", seconds, "s", at_most=target)
    report.figure("problems not tuned", untuned, "", at_most=0)
