"""the time that projections, segments and `lede eval prediction` take, beside scikit-learn"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from bench import Bench
from harness import run_lede
from scipy import sparse
from sklearn import calibration, cluster, decomposition, metrics, tree

ATTRIBUTES, VALUES, GROUPS, ITEMS, ROWS_EACH, WIDTH = 20, 100, 8, 50, 10, 8
METHODS = ("pca", "pca --segments=8", "projection", "clusters", "tree")


class Log:
    """Readers in eight groups. Half of their attributes hint at the group, which sets the taste."""

    def __init__(self, readers: int) -> None:
        random = np.random.default_rng(1)
        self.groups = random.integers(GROUPS, size=readers)
        self.values = random.integers(VALUES, size=(readers, ATTRIBUTES))
        hints = random.random(self.values.shape) < 0.7
        hints[:, ATTRIBUTES // 2 :] = False
        self.values = np.where(hints, self.groups[:, None], self.values)
        self.readers = random.integers(readers, size=readers * ROWS_EACH)
        self.items = random.integers(ITEMS, size=len(self.readers))
        tastes = random.normal(-2.3, 0.8, size=(GROUPS, ITEMS))
        self.chances = 1 / (1 + np.exp(-tastes[self.groups[self.readers], self.items]))
        self.clicks = random.random(len(self.chances)) < self.chances

    def write(self, folder: Path) -> list[str | Path]:
        with (folder / "users.csv").open("w") as file:
            print("id", *(f"a{i}" for i in range(ATTRIBUTES)), sep=",", file=file)
            for reader, values in enumerate(self.values.tolist()):
                print(f"u{reader},v" + ",v".join(map(str, values)), file=file)
        with (folder / "events.csv").open("w") as file:
            print("user_id,item_id,type", file=file)
            rows = zip(
                self.readers.tolist(), self.items.tolist(), self.clicks.tolist(), strict=True
            )
            file.writelines(f"u{u},i{i},{'click' if c else 'impression'}\n" for u, i, c in rows)
        return [folder / "events.csv", "--users", folder / "users.csv", "--threads=1", "--json"]

    def features(self) -> Any:
        columns = (self.values + VALUES * np.arange(ATTRIBUTES)).ravel()
        starts = np.arange(0, len(columns) + 1, ATTRIBUTES)
        return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts))

    def residuals(self) -> Any:
        rates = np.bincount(self.items, self.clicks) / np.bincount(self.items)
        cells = (self.clicks - rates[self.items], (self.readers, self.items))
        return sparse.coo_matrix(cells, shape=(len(self.groups), ITEMS)).toarray()


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_lede(bench: Bench, log: Log) -> dict[str, float]:
    seconds: dict[str, float] = {}
    with bench.scratch() as folder:
        flags = log.write(folder)
        for method in METHODS:
            result = run_lede("train", *method.split(), *flags, "-o", folder / "model", timeout=600)
            result.check_returncode()
            run = json.loads(result.stdout)["run"]
            seconds |= {"reading": run["read_seconds"], method: run["fit_seconds"]}
        command = ("eval", "prediction", *flags, "--method=popularity", "--test-share=1")
        whole = timed(lambda: run_lede(*command, timeout=600).check_returncode())
    return seconds | {"eval": whole - seconds["reading"]}


def time_peer(log: Log) -> dict[str, float]:
    features, residuals = log.features(), log.residuals()
    pcas = [decomposition.PCA(WIDTH, svd_solver=name) for name in ("arpack", "covariance_eigh")]
    pca = min(timed(lambda each=each: each.fit_transform(features)) for each in pcas)  # type: ignore[misc]
    points, columns = pcas[0].transform(features), features.tocsc()
    k_means = timed(lambda: cluster.KMeans(GROUPS, n_init=1, random_state=1).fit(points))
    splitter = tree.DecisionTreeRegressor(max_leaf_nodes=GROUPS)
    figures = (
        metrics.roc_auc_score,
        metrics.roc_curve,
        metrics.average_precision_score,
        metrics.precision_recall_curve,
        metrics.log_loss,
        metrics.mean_absolute_error,
        metrics.root_mean_squared_error,
        calibration.calibration_curve,
    )
    rates = (np.bincount(log.items, log.clicks) / np.bincount(log.items))[log.items]
    # As running rates do, they differ from row to row.
    rates *= np.random.default_rng(2).uniform(0.99, 1.01, len(rates))
    return {
        "pca": pca,
        "pca --segments=8": pca + k_means,
        "tree": timed(lambda: splitter.fit(columns, residuals)),
        "eval": timed(lambda: [figure(log.clicks, rates) for figure in figures]),
    }


def measure(bench: Bench) -> None:
    small = 5000 if bench.quick else 20_000
    times = []
    for readers in (small, 10 * small):
        log = Log(readers)
        times.append(time_lede(bench, log))
        peer = time_peer(log)
        for name, seconds in times[-1].items():
            bench.show(f"{readers * ROWS_EACH:,} rows: {name}", seconds, "s")
            if name in peer:
                bench.show(f"  scikit-learn takes {peer[name]:.3g} s", peer[name] / seconds, "x")
    for name, seconds in times[1].items():
        bench.show(f"ten times the rows: {name}", seconds / times[0][name], "x", ("<=", 15))
