"""Vowpal Wabbit on a classification task, told only whether each guess was right."""

import functools
import random
import statistics
from dataclasses import dataclass
from pathlib import Path

import vowpalwabbit
from vw_tuning import (
    FINAL_SEEDS,
    LOGISTIC,
    SQUARED,
    TUNING_SEEDS,
    Dial,
    Search,
    Setting,
    cached,
    unclicked_cost,
)

EXPLORERS = [
    Dial("--squarecb --gamma_scale", 10, 2),
    Dial("--squarecb --gamma_exponent 0 --gamma_scale", 300, 2),
    Dial("--softmax --lambda", 4, 2),
    Dial("--epsilon", 0.03, 3, most=1),
    Dial("--cb_type dr --epsilon", 0.03, 3, most=1),
    Dial("--bag", 4, 2, least=1),
    Dial("--nounif --cover", 4, 2, least=1),
    Dial("--regcbopt --cb_min_cost -1 --mellowness", 0.01, 3),
]
# Not Vowpal Wabbit's own option: numbers come as they are, in place of standardised.
RAW = "--raw_values"


@dataclass(frozen=True)
class Case:
    label: str
    values: dict[str, int] | dict[str, str]


def labels_of(cases: list[Case]) -> list[str]:
    return sorted({case.label for case in cases})


def shuffled(cases: list[Case], seed: int) -> list[Case]:
    return random.Random(seed).sample(cases, len(cases))


def tuned_rewards(
    build: Path, name: str, cases: list[Case], products: bool
) -> tuple[Setting, list[float]]:
    """Returns the best setting, and its reward under each final seed. With `products`, each label
    also has a weight for every pair of values."""
    trial = cached(build, name, repr(cases).encode(), functools.partial(error_rate, cases))
    crosses = frozenset(["-q UI", "--cubic UUI"] if products else ["-q UI"])
    start = Setting({"learner": LOGISTIC, "explorer": EXPLORERS[0]}, crosses)
    rivals = [
        {"learner": learner, "explorer": explorer}
        for learner in (LOGISTIC, SQUARED)
        for explorer in EXPLORERS
    ]
    best = Search(trial, TUNING_SEEDS).tune(start, [RAW, "--ignore_linear U"], rivals)[0]
    return best, [1 - trial(str(best), seed) for seed in FINAL_SEEDS]


def error_rate(cases: list[Case], arguments: str, seed: int) -> float:
    options = arguments.replace(RAW, "")
    vw = vowpalwabbit.Workspace(f"--cb_explore_adf --quiet --random_seed {seed} {options}")
    labels = labels_of(cases)
    actions = vw._parse("\n".join(f"|I {label}" for label in labels))
    draw = random.Random(-seed)
    cases = shuffled(cases, seed)
    errors = 0
    for case, context in zip(cases, contexts_of(cases, RAW in arguments), strict=True):
        shared = vw._parse(f"shared |U {context}")
        vw.predict_multi(shared + actions)
        chances = shared[0].get_action_scores()
        [guess] = draw.choices(range(len(labels)), chances)
        wrong = labels[guess] != case.label
        errors += wrong
        cost = unclicked_cost(arguments) if wrong else -1
        outcome = vw._parse(f"0:{cost}:{chances[guess]} |I {labels[guess]}")
        vw.learn_multi(shared + actions[:guess] + outcome + actions[guess + 1 :])
        vw.predict_multi(shared + outcome)  # Finishing reads the prediction.
        vw._finish_example_multi_ex(shared + outcome)
    vw.finish()
    return errors / len(cases)


def contexts_of(cases: list[Case], raw: bool) -> list[str]:
    columns = []
    for name in cases[0].values:
        values = [case.values[name] for case in cases]
        numbers = [value for value in values if isinstance(value, int)]
        if not numbers:
            columns.append([f"{name}={value}" for value in values])
            continue
        centre, scale = (0, 1) if raw else (statistics.fmean(numbers), statistics.pstdev(numbers))
        columns.append([f"{name}:{(number - centre) / scale:.3f}" for number in numbers])
    return [" ".join(row) for row in zip(*columns, strict=True)]
