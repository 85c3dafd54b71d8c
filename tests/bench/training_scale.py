"""training's time and memory as the log grows"""

import os
import time
from pathlib import Path

import numpy as np
from bench import Bench
from training_runs import train

ITEMS = 10_000
# OpenBLAS reserves 128 MiB of it for each OpenMP thread as the program starts.
MEMORY_LIMIT = 320 << 20


def write_log(path: Path, rows: int, users: int) -> None:
    """Clicks a second apart, on items of skewed popularity. Every line has 25 bytes."""
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        file.write(b"user_id,item_id,time\n")
        for first in range(0, rows, 100_000):
            times = 1_700_000_000 + np.arange(first, min(rows, first + 100_000))
            readers = random.integers(users, size=len(times))
            items = (ITEMS * random.random(len(times)) ** 2).astype(int)
            cells = []
            for numbers, digits, end in ((readers, 7, ","), (items, 5, ","), (times, 10, "\n")):
                cells.append(numbers[:, None] // 10 ** np.arange(digits)[::-1] % 10 + ord("0"))
                cells.append(np.full((len(times), 1), ord(end)))
            file.write(np.hstack(cells).astype(np.uint8).tobytes())


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(bench: Bench) -> None:
    with bench.scratch() as directory:
        log = directory / "events.csv"
        # Fixed, so that both sizes make the same number of passes.
        runs = {"squared": "--regularization=1", "bpr": "--passes=5"}
        seconds: dict[str, list[float]] = {loss: [] for loss in runs}
        for rows in (400_000, 4_000_000):
            write_log(log, rows, rows // 40)
            for loss, flag in runs.items():
                start = children_seconds()
                run = train("factors", log, f"--loss={loss}", flag)
                seconds[loss].append(children_seconds() - start)
                rate = f"s of CPU, {rows / run.read_seconds:,.0f} rows read a second"
                bench.show(f"{loss}, {rows:,} rows", seconds[loss][-1], rate)
        for loss, (few, many) in seconds.items():
            bench.show(
                f"{loss}: time for ten times the rows and users", many / few, "x", ("<=", 13)
            )

        write_log(log, 28_000_000, 50_000)
        start = time.monotonic()
        peak = directory / "peak"
        measured = ("env", "OMP_NUM_THREADS=1", "time", "-f%M", f"-o{peak}")
        limit = (*measured, "prlimit", f"--data={MEMORY_LIMIT}")
        run = train("factors", log, "--regularization=1", "--passes=3", prefix=limit)
        bench.show("28,000,000 rows in 320 MiB, 3 passes", time.monotonic() - start, "s")
        bench.show("  the file / the limit on memory", log.stat().st_size / MEMORY_LIMIT, "x")
        bench.show("  peak resident memory", int(peak.read_text()) / 1024, "MiB")
        bench.show("  users in the model", len(run.model.user_ids), "", ("==", 50_000))
