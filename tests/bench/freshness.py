"""the time from sending a click to a changed ranking"""

import itertools
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from bench import Bench, click, feedback_stream, require_accepted
from harness import PATIENCE_SECONDS, Daemon, pb


def measure(bench: Bench) -> None:
    seconds = 5 if bench.quick else 30
    trials = itertools.count()
    with bench.portal(modules=("home", "probe")) as daemon, feedback_stream(daemon) as report:
        idle = [time_one_click(daemon, report, next(trials)) for _ in range(3 * seconds)]
        busy: list[float] = []
        bench.load(
            daemon,
            seconds=seconds,
            meanwhile=lambda: busy.append(time_one_click(daemon, report, next(trials))),
        )
    for name, times in (("idle", idle), ("saturated", busy)):
        bench.show(f"{name}: median of {len(times)} clicks", 1e3 * statistics.median(times), "ms")
        bench.show(f"{name}: slowest click", 1e3 * max(times), "ms", ("<=", 250))


def time_one_click(daemon: Daemon, report: Callable[[Sequence[Any]], None], trial: int) -> float:
    """Shows two new stories, clicks the one that ranks second, and waits for it to rank first."""
    ids = [f"probe-{trial}-{letter}" for letter in "ab"]
    items = [pb.Item(id=item_id) for item_id in ids]
    require_accepted(daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items)).results)

    def recommend(dry_run: bool) -> Any:
        request = pb.RecommendRequest(module="probe", count=2, candidate_ids=ids, dry_run=dry_run)
        return daemon.recommender.Recommend(request)

    shown = recommend(dry_run=False)
    # Long enough for the impressions to land, and out of step with any timer in the daemon.
    time.sleep(random.Random(trial).uniform(0.25, 0.35))
    second = recommend(dry_run=True).items[1].item_id
    start = time.perf_counter()
    report([click(shown, [item.item_id for item in shown.items].index(second))])
    while recommend(dry_run=True).items[0].item_id != second:
        if time.perf_counter() - start > PATIENCE_SECONDS:
            raise TimeoutError("a click did not change the ranking")
        time.sleep(0.001)
    seconds = time.perf_counter() - start
    require_accepted(daemon.catalog.DeleteItems(pb.DeleteItemsRequest(ids=ids)).results)
    return seconds
