"""The ALS and BPR of the implicit and cornac packages, and a search for the best setting."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cornac
import implicit
import numpy as np
import threadpoolctl
from training_split import Matrix, Split

Setting = dict[str, float]
# A dearer setting must gain this much, so that nobody is charged for passes that add nothing.
LEAST_GAIN = 1.005


@dataclass(frozen=True)
class Fit:
    users: Matrix
    items: Matrix
    seconds: float


@dataclass(frozen=True)
class Trainer:
    name: str
    fit: Callable[[Split, Setting, int], Fit]
    # For each option: where the search starts, its step as a factor, and its limit.
    dials: dict[str, tuple[float, float, float]]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def implicit_fit(kind: type) -> Callable[[Split, Setting, int], Fit]:
    def fit(split: Split, setting: Setting, seed: int) -> Fit:
        with threadpoolctl.threadpool_limits(1):
            model = kind(**setting, num_threads=1, random_state=seed)
            seconds = timed(lambda: model.fit(split.train, show_progress=False))
        return Fit(model.user_factors, model.item_factors, seconds)

    return fit


def cornac_bpr(split: Split, setting: Setting, seed: int) -> Fit:
    users, items = split.train.shape
    maps = ({index: index for index in range(count)} for count in (users, items))
    data = cornac.data.Dataset(users, items, *maps, (*split.train.nonzero(), split.train.data))
    # With a seed it uses one thread.
    model = cornac.models.BPR(**setting, seed=seed)
    with threadpoolctl.threadpool_limits(1):
        seconds = timed(lambda: model.fit(data))
    readers = np.column_stack([model.u_factors, np.ones(users, np.float32)])
    return Fit(readers, np.column_stack([model.i_factors, model.i_biases]), seconds)


PEERS = (
    Trainer(
        "implicit ALS",
        implicit_fit(implicit.cpu.als.AlternatingLeastSquares),
        {
            "regularization": (40, 2, math.inf),
            "alpha": (4, 2, math.inf),
            "factors": (32, 2, 128),
            "iterations": (8, 2, 64),
        },
    ),
    Trainer(
        "implicit BPR",
        implicit_fit(implicit.cpu.bpr.BayesianPersonalizedRanking),
        {
            "learning_rate": (0.02, 2, 1),
            "regularization": (0.01, 3, 1),
            "factors": (32, 2, 128),
            "iterations": (50, 2, 400),
        },
    ),
    Trainer(
        "cornac BPR",
        cornac_bpr,
        {
            "learning_rate": (0.04, 2, 1),
            "lambda_reg": (0.01, 3, 1),
            "k": (32, 2, 128),
            "max_iter": (50, 2, 400),
        },
    ),
)


def tune(trainer: Trainer, split: Split, cache: Path) -> tuple[Setting, float]:
    """Turns one option at a time until no turn helps on the validation pairs.

    Then halves the last two, which set the cost, for as long as that loses next to nothing.
    """
    path = cache / f"{split.name} {split.train.nnz} {trainer.name}.json"
    scores: dict[str, float] = json.loads(path.read_text()) if path.exists() else {}

    def score(setting: Setting) -> float:
        key = json.dumps(setting)
        if key not in scores:
            try:
                fit = trainer.fit(split, setting, 1)
                scores[key] = split.ndcg(fit.users, fit.items, split.validation)
            except implicit.recommender_base.ModelFitError:
                scores[key] = 0
            path.write_text(json.dumps(scores, indent=1))
        return scores[key]

    best = {name: start for name, (start, _, _) in trainer.dials.items()}
    before = None
    while best != before:
        before = best
        for name, (_, step, most) in trainer.dials.items():
            for factor in (step, 1 / step):
                while (value := float(f"{best[name] * factor:.4g}")) <= most:
                    tried = best | {name: round(value) if value >= 1 else value}
                    if score(tried) <= LEAST_GAIN * score(best):
                        break
                    best = tried
    least = score(best) / LEAST_GAIN
    for name in list(best)[-2:]:
        while best[name] > 1 and score(cheaper := best | {name: best[name] // 2}) >= least:
            best = cheaper
    return best, score(best)
