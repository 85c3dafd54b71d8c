"""Finds Vowpal Wabbit's best setting for a task, and remembers every run."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import vowpalwabbit

# Takes command-line arguments and a seed, and returns a loss above zero.
Trial = Callable[[str, int], float]
TUNING_SEEDS = range(1001, 1004)
PLAY_OFF_SEEDS = range(2001, 2005)
FINAL_SEEDS = range(1, 6)


@dataclass(frozen=True)
class Dial:
    """A numeric option that turns by a constant factor, as far as it is valid."""

    flag: str
    start: float
    factor: float
    least: float = 0
    most: float = math.inf
    turns: int = 0

    @property
    def value(self) -> float:
        return float(f"{self.start * self.factor**self.turns:.3g}")


@dataclass(frozen=True)
class Setting:
    # By role, such as "explorer".
    dials: dict[str, Dial]
    switches: frozenset[str]

    def __str__(self) -> str:
        dials = [f"{dial.flag} {dial.value:g}" for dial in self.dials.values()]
        return " ".join(dials + sorted(self.switches))


@dataclass(frozen=True)
class Search:
    trial: Trial
    seeds: range
    # A challenger whose losses pass this multiple of the holder's is spared the remaining seeds.
    hopeless: float = 1.03

    def tune(
        self, start: Setting, switches: Sequence[str], rivals: Iterable[dict[str, Dial]]
    ) -> list[Setting]:
        """Descends from `start`, one change at a time. Each rival replaces some dials, which are
        tuned before it is judged. Returns the winner, which no turn of a dial beats, and then the
        tuned rivals."""
        best = self._flip(self._turn(start, start.dials), switches)
        best = self._turn(best, best.dials)
        rough = replace(self, seeds=self.seeds[:1])
        finalists = []
        for dials in rivals:
            finalists.append(rough._turn(replace(best, dials=best.dials | dials), dials))
            best = self._better(best, finalists[-1])
        return [self._settle(best), *finalists]

    def play_off(self, finalists: Sequence[Setting]) -> Setting:
        """Returns the best finalist, with its dials turned until no turn helps."""
        return self._settle(functools.reduce(self._better, finalists))

    def _settle(self, best: Setting) -> Setting:
        while (next_best := self._turn(best, best.dials)) != best:
            best = next_best
        return best

    def _turn(self, best: Setting, roles: Iterable[str]) -> Setting:
        for role in roles:
            for direction in (1, -1):
                while True:
                    dial = replace(best.dials[role], turns=best.dials[role].turns + direction)
                    turned = replace(best, dials=best.dials | {role: dial})
                    if not dial.least <= dial.value <= dial.most:
                        break
                    if self._better(best, turned) is best:
                        break
                    best = turned
        return best

    def _flip(self, best: Setting, switches: Iterable[str]) -> Setting:
        for switch in switches:
            best = self._better(best, replace(best, switches=best.switches ^ {switch}))
        return best

    def _better(self, holder: Setting, challenger: Setting) -> Setting:
        held = challenged = 0.0
        for seed in self.seeds:
            held += self.trial(str(holder), seed)
            challenged += self.trial(str(challenger), seed)
            if challenged > self.hopeless * held:
                break
        return challenger if challenged < held else holder


def cached(build: Path, name: str, content: bytes, trial: Trial) -> Trial:
    """Keeps results in a file named for the task's content and Vowpal Wabbit's version."""
    digest = hashlib.sha256(content + vowpalwabbit.__version__.encode()).hexdigest()[:12]
    path = build / "vw-cache" / f"{name}-{digest}.tsv"
    path.parent.mkdir(exist_ok=True)
    path.touch()
    rows = (line.split("\t") for line in path.read_text().splitlines())
    losses = {(arguments, int(seed)): float(loss) for loss, seed, arguments in rows}

    def recall(arguments: str, seed: int) -> float:
        if (arguments, seed) not in losses:
            losses[arguments, seed] = trial(arguments, seed)
            with path.open("a") as file:
                print(losses[arguments, seed], seed, arguments, sep="\t", file=file)
        return losses[arguments, seed]

    return recall


def unclicked_cost(arguments: str) -> int:
    """A click costs -1. Logistic loss, which predicts log-odds, needs the other cost to be 1."""
    return 1 if "logistic" in arguments else 0


LOGISTIC = Dial("--loss_function logistic -l", 0.25, 2)
SQUARED = Dial("-l", 0.03125, 2)
