"""the most reading time that 90% of the clicks allow, against a linear programme"""

import statistics
from concurrent.futures import ThreadPoolExecutor

from bench import Bench, Figures


def measure(bench: Bench) -> None:
    def shape(seed: int) -> Figures:
        cores = f"{bench.client_core},{bench.server_core}"
        return bench.run("taskset", "-c", cores, bench.program("click_floor"), f"--seed={seed}")

    with ThreadPoolExecutor(2) as pool:
        runs = [run for run in pool.map(shape, range(100, 108 if bench.quick else 130)) if run]
    kept = [100 * run["clicks_kept"] for run in runs]
    gain, possible = (
        statistics.fmean(run[name] for run in runs) for name in ("gain", "possible_gain")
    )
    mean = bench.show_mean("% of the achievable clicks", kept)
    bench.show("  points from the floor", abs(mean - 90), "", ("<=", 2))
    bench.show("  portals within 2 points", sum(abs(each - 90) <= 2 for each in kept))
    bench.show("  the least", min(kept), "%")
    bench.show("reading time that could be gained", 100 * possible, "%")
    bench.show("  share of that won", 100 * gain / possible, "%", (">=", 90))
