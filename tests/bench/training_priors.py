"""priors from features against priors without, on films with few or no ratings"""

import csv
from collections import defaultdict

import numpy as np
from bench import Bench
from harness import DATA
from training_runs import Run, train

FOLDER = DATA / "movielens-small"


def read_topics() -> dict[int, set[str]]:
    """Each film's genres and decade."""
    topics: dict[int, set[str]] = defaultdict(set)
    with (FOLDER / "movies.csv").open() as file:
        for film, title, genres in list(csv.reader(file))[1:]:
            topics[int(film)] = {*genres.split("|"), title.strip()[-5:-2]}
    return topics


def measure(bench: Bench) -> None:
    if not bench.has(FOLDER):
        return
    rows = np.loadtxt(FOLDER / "ratings.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2))
    rows = np.random.default_rng(1).permutation(rows)
    users, films = rows[:, 0].astype(int), rows[:, 1].astype(int)
    topics = read_topics()
    is_cold = np.random.default_rng(2).random(max(topics) + 1) < 0.2
    # A cold film's first two ratings in the shuffled order are all that training may have.
    is_early = np.zeros(len(rows), bool)
    for _ in range(2):
        rest = np.flatnonzero(~is_early)
        is_early[rest[np.unique(films[rest], return_index=True)[1]]] = True
    tested = is_cold[films] & ~is_early

    def rmse(run: Run) -> float:
        items = run.items(len(is_cold), topics)[films[tested]]
        scores = (run.users(users.max() + 1)[users[tested]] * items).sum(axis=1)
        return float(np.sqrt(np.mean((scores - rows[tested, 2]) ** 2)))

    def auc(run: Run) -> float:
        """Of each tested film against one drawn from the other tested rows."""
        readers = run.users(users.max() + 1)[users[tested]]
        items = run.items(len(is_cold), topics)
        rivals = np.random.default_rng(3).permutation(films[tested])
        leads = (readers * (items[films[tested]] - items[rivals])).sum(axis=1)
        return float(np.mean(np.sign(leads)) + 1) / 2

    with bench.scratch() as directory:
        events, items = directory / "events.csv", directory / "items.csv"
        lines = (f"{film},{'|'.join(sorted(names))}\n" for film, names in topics.items())
        items.write_text("id,topics\n" + "".join(lines))
        for name, kept in (("no ratings", ~is_cold[films]), ("two ratings", ~tested)):
            np.savetxt(events, rows[kept], "%d,%d,%g", header="user_id,item_id,value", comments="")
            for metric, flags, comparison in ((rmse, ["--ratings"], "<="), (auc, [], ">=")):
                without = metric(train("regression", events, *flags))
                with_features = metric(train("regression", events, *flags, f"--items={items}"))
                bench.show(f"{name}: {metric.__name__} without features", without)
                target = (comparison, round(without, 3))
                bench.show(f"{name}: {metric.__name__} with features", with_features, "", target)
