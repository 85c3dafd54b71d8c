"""four losses and co-occurrence, on who comments where (Quantum Computing Stack Exchange)"""

import json
import statistics

from bench import Bench
from comments import FOLDER
from harness import run_lede

LOSSES = ("squared", "classification", "bpr", "rank")
METHODS = (
    "popularity",
    "newest",
    "memory",
    *(f"factors --commenters --loss {loss}" for loss in LOSSES),
)
FIGURES = {"reader_auc": "AUC", "reader_stratified_auc": "stratified"}


def measure(bench: Bench) -> None:
    if not bench.has(FOLDER):
        return
    for split in ("time", "random"):
        runs = [evaluate(split, seed) for seed in range(1, 4 if bench.quick else 11)]
        for method in METHODS:
            name = f"{split} split, {method.split()[-1]}"
            for figure, label in FIGURES.items():
                bench.show_mean(f"{name}, {label}", [run[method][figure] for run in runs])
        blind = statistics.fmean(run["popularity"]["reader_stratified_auc"] for run in runs)
        bench.show("popularity's stratified AUC, from 0.5", abs(blind - 0.5), "", ("<=", 0.02))


def evaluate(split: str, seed: int) -> dict[str, dict[str, float]]:
    result = run_lede(
        "eval",
        "prediction",
        FOLDER / "comments.csv",
        f"--items={FOLDER / 'items.csv'}",
        f"--split={split}",
        f"--seed={seed}",
        "--threads=1",
        "--json",
        *(f"--method={method}" for method in METHODS),
    )
    result.check_returncode()
    return {each["method"]: each["order"] for each in json.loads(result.stdout)["methods"]}
