"""100,000 personal lists, made on the one core that also serves live requests"""

import subprocess
import time

from bench import Bench, Portal, wait_until_quiet
from harness import BINARY
from memory import fill_histories

LIVE_RATE = 5000


def measure(bench: Bench) -> None:
    portal = Portal(items=5000, users=100_000, factors=0, kind="NEWSLETTER")
    with bench.portal(portal, modules=("home", "weekly")) as daemon, bench.scratch() as scratch:
        fill_histories(daemon, range(10_000 if bench.quick else portal.users), portal)
        wait_until_quiet(daemon)
        bench.load(daemon, portal, seconds=5, rate=LIVE_RATE)
        alone = bench.load(daemon, portal, seconds=5, rate=LIVE_RATE)
        command = ["nice", str(BINARY), "newsletter", "weekly", f"--server={daemon.address}"]
        start = time.monotonic()
        with (scratch / "lists").open("w") as lists, subprocess.Popen(command, stdout=lists) as run:
            while lists.tell() == 0 and run.poll() is None:
                time.sleep(0.01)
            beside = bench.load(daemon, portal, seconds=5, rate=LIVE_RATE)
            bench.show("the batch outlasted the live run", run.poll() is None, "", ("==", True))
        bench.show("time for the batch", time.monotonic() - start, "s")
        count = (scratch / "lists").read_text().count("\n")
        bench.show("lists", count, "", ("==", portal.users))
    for quantile in ("p50", "p99"):
        bench.show(f"live {quantile} at {LIVE_RATE:,}/s, alone", 1e6 * alone[quantile], "us")
        bench.show("  beside the batch", 1e6 * beside[quantile], "us")
