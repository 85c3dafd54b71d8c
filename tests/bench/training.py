"""`lede train factors` against the implicit and cornac packages"""

from pathlib import Path

import training_split
from bench import Bench
from harness import DATA
from training_peers import PEERS, Fit, tune
from training_runs import train
from training_split import Split

SEEDS = (1, 2, 3)


def measure(bench: Bench) -> None:
    for folder, read in (
        (DATA / "movielens-small", training_split.movielens),
        (DATA / "globo", training_split.globo),
    ):
        if bench.has(folder):
            compare(bench, read(folder))


def compare(bench: Bench, split: Split) -> None:
    """Everything runs on one core, and no time includes the reading of text."""
    cache = bench.build / "training-tuning"
    cache.mkdir(exist_ok=True)
    bench.show(f"{split.name}: training pairs", split.train.nnz)

    def show(name: str, fits: list[Fit]) -> tuple[float, float]:
        scores = [split.ndcg(fit.users, fit.items, split.test) for fit in fits]
        score, seconds = sum(scores) / len(fits), min(fit.seconds for fit in fits)
        bench.show(f"  nDCG@10: {name}", score, f"in {seconds:.2f} s")
        return score, seconds

    tuned = [(peer, *tune(peer, split, cache)) for peer in PEERS]
    leader = max(tuned, key=lambda each: each[2])[0]
    results = []
    for peer, setting, _ in tuned:
        seeds = SEEDS if peer is leader else SEEDS[:1]
        name = f"{peer.name} {' '.join(map(str, setting.values()))}"
        results.append(show(name, [peer.fit(split, setting, seed) for seed in seeds]))
    best_score, best_seconds = max(results)

    with bench.scratch() as directory:
        events = directory / "events.csv"
        split.write_training_rows(events)
        score, seconds = show("lede, by default", [fit_lede(split, events, seed) for seed in SEEDS])
    bench.show(f"  {split.name}: lede's nDCG@10 / the best", score / best_score, "x", (">=", 1))
    bench.show(
        f"  {split.name}: lede's time / the best's", seconds / best_seconds, "x", ("<=", 0.5)
    )


def fit_lede(split: Split, events: Path, seed: int) -> Fit:
    run = train("factors", events, "--threads=1", f"--seed={seed}")
    users, items = split.train.shape
    return Fit(run.users(users), run.items(items), run.fit_seconds)
