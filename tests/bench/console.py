"""what an open console costs a saturated daemon"""

import json
import statistics
import time
from typing import Any

from bench import Bench, cpu_seconds, wait_until_quiet
from harness import Daemon

# The busiest page, whose calls and pace are in src/console/web/console.
POLL_SECONDS = 5
SLOTS = 10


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


def rate(bench: Bench, daemon: Daemon, seconds: int, with_console: bool) -> float:
    due = time.monotonic() + POLL_SECONDS / 2

    def watch() -> None:
        nonlocal due
        if with_console and time.monotonic() >= due:
            poll_front_page(daemon)
            due += POLL_SECONDS
        time.sleep(0.1)

    return bench.load(daemon, seconds=seconds, meanwhile=watch)["rate"]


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
    pairs, seconds = (6, 5) if bench.quick else (20, 10)
    with bench.portal() as daemon:
        rate(bench, daemon, seconds, with_console=False)
        losses = []
        for pair in range(pairs):
            # Each goes first in turn, so that a drift favours neither.
            order = (False, True) if pair % 2 else (True, False)
            rates = {is_open: rate(bench, daemon, seconds, is_open) for is_open in order}
            losses.append(100 * (1 - rates[True] / rates[False]))
        error = statistics.stdev(losses) / pairs**0.5
        mean = statistics.fmean(losses)
        bench.show(f"throughput lost, {pairs} pairs of runs (± {error:.1f})", mean, "%")

        show_poll_cost(bench, daemon, "one poll")
        for _ in range(1000):
            rule = {"id": "busy", "action": "BOOST", "item_id": "story-1", "factor": 2}
            ask(daemon, "put_rule", rule=rule, author="Ann")
        show_poll_cost(bench, daemon, "one poll, with a full history of rules")
