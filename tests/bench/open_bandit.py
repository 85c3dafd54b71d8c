"""`lede eval policy` beside the estimators of the obp package, on the Open Bandit logs"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from bench import Bench
from harness import DATA, run_lede

LOGS = DATA / "open-bandit"
KEYS = {"ips": "InverseProbabilityWeighting", "snips": "SelfNormalizedInverseProbabilityWeighting"}
KEYS |= {"direct": "DirectMethod", "doubly_robust": "DoublyRobust"}


def load_obp() -> Any:
    """Its estimators use none of these, which would bring in PyTorch and plotting packages."""
    for name in ("torch", "obp.ope.meta", "obp.ope.meta_slate", "obp.ope.regression_model"):
        sys.modules.setdefault(name, mock.MagicMock(Tensor=type("Tensor", (), {})))
    return importlib.import_module("obp.ope")


def evaluate(path: Path, target: str | Path) -> Any:
    result = run_lede("eval", "policy", path, "--target", target, "--halves=0", "--json")
    result.check_returncode()
    return json.loads(result.stdout)


def read(path: Path) -> dict[str, Any]:
    """obp's arguments, for the uniform policy."""
    rows = pd.read_csv(path, usecols=["item_id", "position", "click", "propensity_score"])
    items = rows.item_id.nunique()
    return {
        "reward": rows.click.to_numpy(),
        "action": rows.item_id.to_numpy(),
        "position": rows.position.to_numpy() - 1,
        "pscore": rows.propensity_score.to_numpy(),
        "action_dist": np.full((len(rows), items, 3), 1 / items),
    }


def running_rewards(log: dict[str, Any]) -> Any:
    """The reward model that docs/policy-evaluation.md gives for a target with none of its own."""
    predictions = np.zeros(log["action_dist"].shape)
    items, slots = np.zeros((2, predictions.shape[1])), np.zeros((2, 3))
    rows = zip(log["action"], log["position"], log["reward"], strict=True)
    for row, (item, slot, click) in enumerate(rows):
        slot_means = slots[0] / (slots[1] + 1)
        predictions[row] = (items[0] / (items[1] + 200))[:, None] + slot_means
        items[:, item] += (click - slot_means[slot], 1)
        slots[:, slot] += (click, 1)
    return predictions


def compare_estimates(bench: Bench, obp: Any) -> None:
    gaps: dict[str, list[float]] = {key: [] for key in KEYS}
    for path in sorted(LOGS.glob("*.csv.gz")):
        log, ours = read(path), evaluate(path, "uniform")
        log["estimated_rewards_by_reg_model"] = running_rewards(log)
        for key, name in KEYS.items():
            gaps[key].append(abs(ours[key] / getattr(obp, name)().estimate_policy_value(**log) - 1))
    for key, values in gaps.items():
        bench.show(
            f"{key}: largest relative gap, {len(values)} logs", max(values), "", ("<=", 1e-9)
        )


def compare_replay(bench: Bench, obp: Any, scratch: Path) -> None:
    """The target always shows the three items clicked most, so that its matches hold clicks."""
    target = scratch / "fixed.txtpb"
    target.write_text('modules { name: "home" policy { name: "caller_order" } }')
    for path in sorted(LOGS.glob("random-*.csv.gz")):
        log = read(path)
        clicks = np.bincount(log["action"], weights=log["reward"])
        order = np.argsort(-clicks, kind="stable")
        (scratch / "items.csv").write_text("id\n" + "\n".join(map(str, order)))
        log["action_dist"][:] = 0
        log["action_dist"][:, order[:3], range(3)] = 1
        flags = ["--target", str(target), "--items", str(scratch / "items.csv"), "--json"]
        ours = json.loads(run_lede("eval", "policy", path, *flags).stdout)["replay"]["value"]
        gap = abs(ours / obp.ReplayMethod().estimate_policy_value(**log) - 1)
        bench.show(f"replay: relative gap on {path.name}", gap, "", ("<=", 1e-9))


def compare_speed(bench: Bench, obp: Any, scratch: Path) -> None:
    path = scratch / "long.csv"
    copies = 10 if bench.quick else 30
    header, _, rows = pd.read_csv(LOGS / "bts-men.csv.gz").to_csv(index=False).partition("\n")
    path.write_text(f"{header}\n{rows * copies}")
    start = time.monotonic()
    evaluate(path, "uniform")
    ours = time.monotonic() - start

    start = time.monotonic()
    log = read(path)
    # It is spared the fitting of a reward model.
    log["estimated_rewards_by_reg_model"] = np.full(log["action_dist"].shape, 0.005)
    estimators = {key: getattr(obp, name)() for key, name in KEYS.items()}
    for estimator in estimators.values():
        estimator.estimate_policy_value(**log)
    points = time.monotonic() - start
    for key in ("ips", "snips", "doubly_robust"):
        estimators[key].estimate_interval(**log, n_bootstrap_samples=1000, random_state=1)
    whole = time.monotonic() - start
    bench.show("lede, from the file to estimates with intervals", 10_000 * copies / ours, "rows/s")
    bench.show("  times as fast as pandas and obp", whole / ours, "x", (">=", 1))
    bench.show("  if obp gives no intervals", points / ours, "x")
    start = time.monotonic()
    evaluate(LOGS / "bts-men.csv.gz", "default")
    bench.show(
        "lede, with the default config as the target", 10_000 / (time.monotonic() - start), "rows/s"
    )


def measure(bench: Bench) -> None:
    if not bench.has(LOGS):
        return
    obp = load_obp()
    compare_estimates(bench, obp)
    with bench.scratch() as scratch:
        compare_replay(bench, obp, scratch)
        compare_speed(bench, obp, scratch)
