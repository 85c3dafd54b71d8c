"""`lede export` from a running daemon, and Vowpal Wabbit trained on what it writes"""

import collections
import json
import random
import time
from pathlib import Path

import vowpalwabbit
from bench import Bench, Portal, click, feedback_stream, wait_until_quiet
from harness import Daemon, pb, run_lede
from replay import START

CITIES = ["Oslo", "Lima", "Pune", "Cork"]
ITEMS = 8


def export(daemon: Daemon, path: Path) -> float:
    start = time.monotonic()
    run_lede("export", f"--server={daemon.address}", "-o", path).check_returncode()
    return time.monotonic() - start


def measure_rate(bench: Bench, scratch: Path) -> None:
    portal = Portal(items=100, users=10_000, factors=8)
    with bench.portal(portal) as daemon:
        bench.load(daemon, portal, seconds=3 if bench.quick else 10, rate=20_000)
        wait_until_quiet(daemon)
        seconds = export(daemon, scratch / "log.jsonl")
        stats = daemon.editorial.GetItemStats(pb.GetItemStatsRequest(module="home")).items
    totals: collections.Counter[tuple[str, str]] = collections.Counter()
    decisions = 0
    with (scratch / "log.jsonl").open() as lines:
        for line in lines:
            decisions += 1
            for slot in json.loads(line)["slots"]:
                totals[slot["item_id"], "impressions"] += slot["impressions"]
                totals[slot["item_id"], "clicks"] += slot["clicks"]
    bench.show(f"JSON Lines, {decisions:,} decisions of 10 slots", decisions / seconds, "/s")
    for item in stats:
        totals[item.item_id, "impressions"] -= item.impression_count
        totals[item.item_id, "clicks"] -= item.click_count
    bench.show(
        "items' totals that differ from GetItemStats",
        sum(map(bool, totals.values())),
        "",
        ("==", 0),
    )


def serve_cities(daemon: Daemon, slots: int, visits: int) -> None:
    """Each city clicks its own story at 30%, and the others at 5%."""
    items = [pb.Item(id=f"story-{i}") for i in range(ITEMS)]
    daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items))
    draws = random.Random(1)
    with feedback_stream(daemon) as report:
        for first in range(0, visits, 100):
            batch = pb.BatchRecommendRequest()
            cities = draws.choices(range(len(CITIES)), k=100)
            for visit, city in enumerate(cities, first):
                request = batch.requests.add(module="home", count=slots)
                request.attributes["city"] = CITIES[city]
                request.time.FromSeconds(START + visit)
            lists = daemon.recommender.BatchRecommend(batch).responses
            report(
                [
                    click(shown, slot)
                    for city, shown in zip(cities, lists, strict=True)
                    for slot, item in enumerate(shown.items)
                    if draws.random() < (0.3 if item.item_id == f"story-{city}" else 0.05)
                ]
            )


def train(bench: Bench, scratch: Path, slots: int, reduction: str) -> None:
    config = 'modules { name: "home" policy { random_share: 0.5 } }'
    path = scratch / "log.dsjson"
    with bench.daemon("--clock=client", "--seed=1", config=config) as daemon:
        serve_cities(daemon, slots, 8000)
        export(daemon, path)
    flags = f"--dsjson --{reduction} -q Ai --chain_hash --strict_parse --quiet"
    vowpalwabbit.Workspace(f"{flags} -l 0.05 -d {path} -f {scratch / 'model'}").finish()
    model = vowpalwabbit.Workspace(f"{flags} -t -i {scratch / 'model'}")
    right = 0
    for number, city in enumerate(CITIES):
        actions = [{"i": {"id": f"story-{i}"}} for i in range(ITEMS)]
        context: dict[str, object] = {"Attributes": {"city": city}, "_multi": actions}
        if slots > 1:
            context["_slots"] = [{"Slot": {"position": "1"}}]
        examples = model.parse(json.dumps({"a": [1], "c": context}))
        chances = model.predict(examples)
        right += number == (chances[0][0][0] if slots > 1 else chances.index(max(chances)))
        model.finish_example(examples)
    bench.show(f"vw --{reduction}: cities given their own story", right, "", ("==", len(CITIES)))


def measure(bench: Bench) -> None:
    with bench.scratch() as scratch:
        measure_rate(bench, scratch)
        train(bench, scratch, 1, "cb_explore_adf")
        train(bench, scratch, 3, "ccb_explore_adf")
