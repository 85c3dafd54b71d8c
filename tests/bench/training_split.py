"""Public logs as distinct (user, item) pairs, split at random, and nDCG@10 on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Matrix = NDArray[np.float32]
Pairs = NDArray[np.int64]
GLOBO_HOURS = 48
MOST_USERS_SCORED = 20_000
GAINS = 1 / np.log2(np.arange(2, 12))


@dataclass(frozen=True)
class Split:
    """Users by items, with 80%, 10% and 10% of the pairs."""

    name: str
    train: csr_matrix
    validation: csr_matrix
    test: csr_matrix

    def ndcg(self, users: Matrix, items: Matrix, truth: csr_matrix) -> float:
        """Ranks every item that is in training, less the user's own."""
        wanted = np.diff(truth.indptr)
        scored = np.flatnonzero((wanted > 0) & (np.diff(self.train.indptr) > 0))
        scored = np.random.default_rng(1).permutation(scored)[:MOST_USERS_SCORED]
        known = np.unique(self.train.indices)
        total = 0.0
        for batch in np.array_split(scored, len(scored) // 500 + 1):
            scores = np.nan_to_num(users[batch] @ items[known].T, copy=False, nan=-np.inf)
            scores[self.train[batch][:, known].nonzero()] = -np.inf
            top = np.argpartition(scores, -len(GAINS))[:, -len(GAINS) :]
            order = np.argsort(-np.take_along_axis(scores, top, 1))
            hits = truth[batch[:, None], known[np.take_along_axis(top, order, 1)]].toarray()
            best = GAINS.cumsum()[np.minimum(wanted[batch], len(GAINS)) - 1]
            total += float((hits @ GAINS / best).sum())
        return total / len(scored)

    def write_training_rows(self, path: Path) -> None:
        rows = np.column_stack(self.train.nonzero())
        np.random.default_rng(1).shuffle(rows)
        np.savetxt(path, rows, "%d", ",", header="user_id,item_id", comments="")


def split(name: str, pairs: Pairs) -> Split:
    pairs = np.unique(pairs, axis=0)
    users, items = (np.unique(column, return_inverse=True)[1] for column in pairs.T)
    tenths = np.random.default_rng(1).integers(10, size=len(pairs))
    shape = (users.max() + 1, items.max() + 1)
    parts = (
        csr_matrix((np.ones(kept.sum(), np.float32), (users[kept], items[kept])), shape)
        for kept in (tenths < 8, tenths == 8, tenths == 9)
    )
    return Split(name, *parts)


def read_pairs(path: Path, columns: tuple[int, int]) -> Pairs:
    return np.loadtxt(path, np.int64, delimiter=",", skiprows=1, usecols=columns, ndmin=2)


def movielens(folder: Path) -> Split:
    return split("movielens-small", read_pairs(folder / "ratings.csv", (0, 1)))


def globo(folder: Path) -> Split:
    hours = sorted(folder.glob("clicks_hour_*.csv"))[:GLOBO_HOURS]
    return split("Globo", np.concatenate([read_pairs(hour, (0, 4)) for hour in hours]))
