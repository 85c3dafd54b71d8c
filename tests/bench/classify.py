"""classification as a contextual bandit, in one pass, against tuned Vowpal Wabbit (UCI data)"""

import statistics
from typing import Any

from bench import Bench, require_accepted
from harness import DATA, pb
from replay import START, play
from vw_classifier import Case, labels_of, shuffled, tuned_rewards

DIGITS = DATA / "uci/pendigits.csv"
MUSHROOMS = DATA / "uci/mushroom.csv"


def measure(bench: Bench) -> None:
    if bench.has(DIGITS):
        rows = [line.split(",") for line in DIGITS.read_text().split()]
        digits = [Case(row[-1], {f"x{n}": int(x) for n, x in enumerate(row[:-1])}) for row in rows]
        compare(bench, "pendigits", digits, ["user_factors", "features"])
    if bench.has(MUSHROOMS):
        rows = [line.split(",") for line in MUSHROOMS.read_text().split()]
        mushrooms = [Case(row[0], {f"x{n}": x for n, x in enumerate(row[1:])}) for row in rows]
        compare(bench, "mushroom", mushrooms, ["attributes"])


def compare(bench: Bench, name: str, cases: list[Case], fields: list[str]) -> None:
    """`fields` are the ways in which a request can carry the cases' values."""
    peer = {}
    for products, title in ((False, "VW"), (True, "VW, also given products of values")):
        setting, rewards = tuned_rewards(bench.build, name, cases, products)
        peer[products] = bench.show_mean(f"{name}: {title}", [100 * each for each in rewards])
        print(f"      {setting}")
    for field in fields:
        seeds = range(1, 3 if bench.quick else 21)
        rewards = [100 * one_pass(bench, cases, field, seed) for seed in seeds]
        lede = bench.show_mean(f"{name}: lede through {field}", rewards)
        bench.show(
            f"  {name}: lede through {field}, less VW", lede - peer[False], "points", (">=", 0)
        )


def one_pass(bench: Bench, cases: list[Case], field: str, seed: int) -> float:
    """Each label is an item, and a visitor clicks only their own."""
    cases = shuffled(cases, seed)
    rewards = []

    def describe(visit: int) -> dict[str, Any]:
        values = cases[visit].values
        context = list(values.values()) if field == "user_factors" else values
        return {field: context, "time": {"seconds": START + visit}}

    def is_clicked(visit: int, item_id: str) -> bool:
        rewards.append(item_id == cases[visit].label)
        return rewards[-1]

    config = f"factor_count: {len(cases[0].values)}" if field == "user_factors" else ""
    with bench.daemon("--clock=client", f"--seed={seed}", config=config) as daemon:
        items = [pb.Item(id=label) for label in labels_of(cases)]
        require_accepted(daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items)).results)
        play(daemon, range(len(cases)), describe, is_clicked)
    return statistics.fmean(rewards)
