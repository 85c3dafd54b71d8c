"""handwritten digits as a contextual bandit, in one pass (UCI; Alpaydin and Alimoglu)"""

import random
import statistics
from typing import Any

from bench import Bench, require_accepted
from harness import DATA, pb
from replay import START, play

DIGITS = DATA / "uci/pendigits.csv"
WIDTH = 16


def measure(bench: Bench) -> None:
    if not bench.has(DIGITS):
        return
    rows = [[int(cell) for cell in line.split(",")] for line in DIGITS.read_text().split()]
    seeds = range(1, 2 if bench.quick else 6)
    for field in ("user_factors", "features"):
        rewards = [one_pass(bench, rows, field, seed) for seed in seeds]
        spread = f"{min(rewards):.3f} to {max(rewards):.3f}"
        bench.show(f"mean reward through {field} ({spread})", statistics.mean(rewards))


def one_pass(bench: Bench, rows: list[list[int]], field: str, seed: int) -> float:
    """Each digit is an item, and a visitor clicks only the digit that they wrote."""
    rows = random.Random(seed).sample(rows, len(rows))
    rewards = []

    def describe(visit: int) -> dict[str, Any]:
        pen = rows[visit][:WIDTH]
        context = pen if field == "user_factors" else {f"x{n}": x for n, x in enumerate(pen)}
        return {field: context, "time": {"seconds": START + visit}}

    def is_clicked(visit: int, item_id: str) -> bool:
        rewards.append(int(item_id) == rows[visit][WIDTH])
        return rewards[-1]

    config = f"factor_count: {WIDTH}" if field == "user_factors" else ""
    with bench.daemon("--clock=client", f"--seed={seed}", config=config) as daemon:
        items = [pb.Item(id=str(digit)) for digit in range(10)]
        require_accepted(daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items)).results)
        play(daemon, range(len(rows)), describe, is_clicked)
    return statistics.fmean(rewards)
