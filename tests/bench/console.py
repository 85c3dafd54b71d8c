"""what an open console costs a saturated daemon"""

import itertools
import json
import math
import statistics
import time
from typing import Any

from bench import Bench, cpu_seconds, wait_until_quiet
from harness import Daemon

# The busiest page, whose calls and pace are in src/console/web/console.
POLL_SECONDS = 5
SLOTS = 10
# One console's cost is less than the noise between runs, so it is also measured in a crowd.
MANY = 50


def ask(daemon: Daemon, method: str, **request: Any) -> Any:
    status, reply = daemon.post(method, request)
    if status != 200:
        raise RuntimeError(f"{method}: {json.dumps(reply)}")
    return reply


def poll_front_page(daemon: Daemon) -> None:
    ask(daemon, "list_modules")
    busiest = ask(daemon, "get_traffic", module="home", period="3600s")["stories"]
    ask(daemon, "list_rules", module="home")
    slots = ask(daemon, "recommend", module="home", count=SLOTS, dry_run=True, explain=True)
    placed = [item["item_id"] for item in slots["items"]]
    others = [story["item_id"] for story in busiest if story["item_id"] not in placed]
    ask(daemon, "get_item_stats", module="home", item_ids=placed + others)
    ask(daemon, "get_traffic", module="home", period="3600s", item_ids=placed)


def run(bench: Bench, daemon: Daemon, seconds: int, consoles: int) -> tuple[float, float]:
    """Returns the throughput, and how many consoles' polls were really made."""
    interval = POLL_SECONDS / consoles if consoles else math.inf
    start = time.monotonic()
    polls = 0

    def watch() -> None:
        nonlocal polls
        if (polls + 0.5) * interval <= min(time.monotonic() - start, seconds):
            poll_front_page(daemon)
            polls += 1
        else:
            time.sleep(0.02)

    rate = bench.load(daemon, seconds=seconds, meanwhile=watch)["rate"]
    return rate, polls * POLL_SECONDS / seconds


def show_poll_cost(bench: Bench, daemon: Daemon, name: str) -> None:
    polls = 100
    wait_until_quiet(daemon)
    start = cpu_seconds(daemon)
    for _ in range(polls):
        poll_front_page(daemon)
    cost = (cpu_seconds(daemon) - start) / polls
    bench.show(f"{name}: the daemon's CPU time", 1e3 * cost, "ms")
    bench.show("  as a share of one core", 100 * cost / POLL_SECONDS, "%", ("<=", 2))


def measure(bench: Bench) -> None:
    rounds, seconds = (6, 5) if bench.quick else (18, 10)
    with bench.portal() as daemon:
        run(bench, daemon, seconds, 0)
        losses: dict[int, list[float]] = {1: [], MANY: []}
        # Every order comes as often, so that a drift favours none.
        for order in list(itertools.permutations((0, 1, MANY))) * (rounds // 6):
            runs = {consoles: run(bench, daemon, seconds, consoles) for consoles in order}
            for consoles, values in losses.items():
                rate, made = runs[consoles]
                values.append(100 * (1 - rate / runs[0][0]) / made)
        for consoles, values in losses.items():
            error = statistics.stdev(values) / rounds**0.5
            name = f"throughput lost to each console, of {consoles} (± {error:.2f})"
            bench.show(name, statistics.fmean(values), "%", ("<=", 2) if consoles > 1 else None)

        show_poll_cost(bench, daemon, "one poll")
        for _ in range(1000):
            rule = {"id": "busy", "action": "BOOST", "item_id": "story-1", "factor": 2}
            ask(daemon, "put_rule", rule=rule, author="Ann")
        show_poll_cost(bench, daemon, "one poll, with a full history of rules")
