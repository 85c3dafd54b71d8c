"""Scores lists against what readers really chose."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import islice

from bench import Bench

SLOTS = 10


def first_new(ranking: Iterable[str], known: Container[str]) -> list[str]:
    return list(islice((item for item in ranking if item not in known), SLOTS))


class Scores:
    """For each method and each list: the hits, and the reciprocal of the first hit's slot."""

    def __init__(self) -> None:
        self._hits: dict[str, list[float]] = defaultdict(list)
        self._reciprocals: dict[str, list[float]] = defaultdict(list)

    def add(self, method: str, shown: Sequence[str], chosen: Collection[str]) -> None:
        slots = [slot for slot, item in enumerate(shown, 1) if item in chosen]
        self._hits[method].append(len(slots))
        self._reciprocals[method].append(1 / slots[0] if slots else 0)

    def show(self, bench: Bench, title: str) -> None:
        """Sets the method "lede" beside the best of the others."""
        for metric, scores in (("hits a list", self._hits), ("MRR", self._reciprocals)):
            means = {method: sum(values) / len(values) for method, values in scores.items()}
            lede = means.pop("lede")
            best = max(means, key=means.__getitem__)
            bench.show(f"{title}, {len(scores[best]):,} lists: {metric}", lede)
            bench.show(f"  {best}", means[best])
            bench.show(f"  {title}, {metric}: lede / baseline", lede / means[best], "x", (">=", 1))
