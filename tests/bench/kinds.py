"""each kind of module on one core, at 5,000 live items and 50 items of history"""

from dataclasses import replace

from bench import Bench, Portal, wait_until_quiet
from memory import fill_histories

KINDS = ("FOR_YOU", "RELATED", "NETWORK", "COMMENTS", "NEWSLETTER")


def measure(bench: Bench) -> None:
    seconds = 5 if bench.quick else 20
    portals = [Portal(5000, 10_000, factors=0, kind=kind) for kind in KINDS]
    portals += [replace(portal, embedding=64) for portal in portals[:2]]
    portals += [replace(portals[0], factors=32)]
    with bench.empty_server() as empty:
        for portal in portals:
            with bench.portal(portal) as daemon:
                event = "comment" if portal.kind == "COMMENTS" else "read"
                fill_histories(daemon, range(portal.users), portal, event)
                wait_until_quiet(daemon)
                bench.load(daemon, portal, seconds=seconds // 2)  # Past the first fits.
                load = bench.load(daemon, portal, seconds=seconds)
                lost = daemon.metrics()["lede_decisions_lost_total"]
            floor = bench.load(empty, seconds=seconds // 2)["rate"]
            name = portal.kind + (" by embedding" if portal.embedding else "")
            name += " with factors" if portal.factors else ""
            bench.show_rate(name, load)
            bench.show(f"  {name} / empty handler", 100 * load["rate"] / floor, "%", (">=", 20))
            bench.show("  slots filled", load["slots"] / load["decisions"])
            bench.show("  decisions lost", lost, "", ("==", 0))
