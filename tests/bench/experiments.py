"""experiments on simulated portals, looked at after every step"""

from concurrent.futures import ThreadPoolExecutor

from bench import Bench, Figures

# Enough visits for some hundreds of clicks in each arm.
WORLDS = {"small_town": 10_000, "front_page": 10_000, "breaking": 30_000, "publisher": 15_000}


def measure(bench: Bench) -> None:
    def watch(world: str, seeds: int, control: str) -> Figures:
        return bench.run(
            *("taskset", "-c", f"{bench.client_core},{bench.server_core}"),
            bench.program("watched_tests"),
            f"--world={world}",
            f"--visits={WORLDS[world]}",
            f"--seeds={seeds}",
            f"--control={control}",
        )

    seeds = 25 if bench.quick else 250
    with ThreadPoolExecutor(2) as pool:
        alike = list(pool.map(lambda world: watch(world, seeds, ""), WORLDS))
        unlike = list(pool.map(lambda world: watch(world, 10, "uniform"), WORLDS))
    for world, figures in zip(WORLDS, alike, strict=True):
        bench.show(f"{world}: false alarms in {seeds} A/A tests", figures["decided"])

    def percent(runs: list[Figures], name: str, each: int) -> float:
        return 100 * sum(figures[name] for figures in runs) / (each * len(runs))

    bench.show("A/A tests that had an interval", percent(alike, "with_interval", seeds), "%")
    bench.show("A/A tests with a false alarm", percent(alike, "decided", seeds), "%", ("<=", 5))
    bench.show("  with a false warning of the split", percent(alike, "split_off", seeds), "%")
    bench.show("tests against random lists that were won", percent(unlike, "better", 10), "%")
