"""clicks lost per 1,000 visits in simulated portals, against tuned Vowpal Wabbit"""

import statistics
import subprocess
from pathlib import Path
from typing import Any

from bench import Bench
from google.protobuf import json_format
from harness import BINARY, DATA, ROOT, pb
from vw_world import read_world, tuned_regrets


def measure(bench: Bench) -> None:
    worlds = {path: read_world(path) for path in sorted(ROOT.glob("config/worlds/*.txtpb"))}
    paths = [
        path
        for path, world in worlds.items()
        if not world.stories.upworthy or bench.has(DATA / "upworthy/packages.tsv")
    ]
    compare_all(bench, "development", [path for path in paths if not worlds[path].held_out])
    if bench.held_out:
        compare_all(bench, "held-out", [path for path in paths if worlds[path].held_out])


def compare_all(bench: Bench, group: str, paths: list[Path]) -> None:
    ratios = [compare(bench, path) for path in paths]
    name = f"{group} worlds: geometric mean of lede / VW"
    bench.show(name, statistics.geometric_mean(ratios), "x", ("<=", 0.5))


def compare(bench: Bench, path: Path) -> float:
    """Returns lede's regret over the peer's."""
    lede = simulate(bench, path)
    regrets = list(lede.regret.by_seed)
    setting, peer_regrets = tuned_regrets(bench.build, path)
    ratio = bench.show_mean(f"{path.stem}: lede", regrets) / bench.show_mean("  VW", peer_regrets)
    print(f"      {setting}")
    bench.show(f"  {path.stem}: lede / VW", ratio, "x", ("<=", 1))
    shared_ratio = sum(regrets[: len(peer_regrets)]) / sum(peer_regrets)
    bench.show("  the same, over only the seeds that both played", shared_ratio, "x")
    if lede.calibration.HasField("worst_ratio"):
        error = 100 * (lede.calibration.worst_ratio - 1)
        name = f"  {path.stem}: worst decile's prediction is too {'high' if error > 0 else 'low'}"
        bench.show(name, abs(error), "%", ("<=", 10))
    else:
        print("    calibration: no decile has 1,000 clicks")
    return ratio


def simulate(bench: Bench, path: Path) -> Any:
    command = ["taskset", "-c", f"{bench.client_core},{bench.server_core}", str(BINARY), "simulate"]
    command += [f"--world={path}", "--config=default", f"--seeds={5 if bench.quick else 20}"]
    output = subprocess.check_output([*command, "--threads=2", "--json"])
    return json_format.Parse(output, pb.SimulationResults()).worlds[0].configs[0]
