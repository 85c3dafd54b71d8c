"""each kind of module on one core, at 5,000 live items and 50 items of history"""

from bench import Bench, Portal, wait_until_quiet
from memory import fill_histories

KINDS = ("FOR_YOU", "RELATED", "NETWORK", "COMMENTS", "NEWSLETTER")


def measure(bench: Bench) -> None:
    seconds = 5 if bench.quick else 20
    portals = [Portal(items=5000, users=10_000, kind=kind) for kind in KINDS]
    portals += [Portal(items=5000, users=10_000, kind=kind, embedding=64) for kind in KINDS[:2]]
    with bench.empty_server() as empty:
        for portal in portals:
            with bench.portal(portal) as daemon:
                event = "comment" if portal.kind == "COMMENTS" else "read"
                fill_histories(daemon, range(portal.users), portal, event)
                wait_until_quiet(daemon)
                load = bench.load(daemon, portal, seconds=seconds)
                lost = daemon.metrics()["lede_decisions_lost_total"]
            floor = bench.load(empty, seconds=seconds // 2)["rate"]
            name = portal.kind + (" by embedding" if portal.embedding else "")
            bench.show_rate(name, load)
            bench.show(f"  {name} / empty handler", 100 * load["rate"] / floor, "%", (">=", 20))
            bench.show("  slots filled", load["slots"] / load["decisions"])
            bench.show("  decisions lost", lost, "", ("==", 0))
