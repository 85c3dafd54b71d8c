"""one decision in process, against Vowpal Wabbit's predict"""

import contextlib
import itertools
import random
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import vowpalwabbit
from bench import STANDARD, Bench, Portal

EXPLORERS = ("--epsilon 0.05", "--squarecb")
# The order of an interaction decides which namespace the inner loop runs over.
INTERACTIONS = ("-q UI", "-q IU")


def measure(bench: Bench) -> None:
    for portal in (STANDARD, Portal(policy="thompson"), Portal(items=20, factors=6)):
        # Each round times both, since the machine's speed may wander.
        ratios = [compare(bench, portal) for _ in range(1 if bench.quick else 3)]
        target = (">=", 50) if portal.items == STANDARD.items else None
        bench.show(f"{portal}: VW / lede, median round", statistics.median(ratios), "x", target)


def compare(bench: Bench, portal: Portal) -> float:
    with bench.scratch() as data:
        lede = bench.run(
            *("taskset", "-c", f"{bench.client_core},{bench.server_core}"),
            bench.program("decision"),
            f"--data={data}",
            "--seconds=2",
            *portal.flags(),
        )
    bench.show(f"{portal}: lede", 1e6 * lede["seconds"], "us")
    bench.show("  CPU in all threads, journal and learner too", 1e6 * lede["cpu_seconds"], "us")
    settings = map(" ".join, itertools.product(EXPLORERS, INTERACTIONS))
    (seconds, overhead), options = min((time_predict(portal, each), each) for each in settings)
    name = f"  VW {vowpalwabbit.__version__} {options}, less Python's {1e6 * overhead:.1f} us"
    bench.show(name, 1e6 * seconds, "us")
    return seconds / lede["seconds"]


def visit_lines(portal: Portal, draw: random.Random) -> list[str]:
    factors = " ".join(f"{factor}:{draw.gauss(0, 1):.4f}" for factor in range(portal.factors))
    return [f"shared |U {factors}", *(f"|I story-{item}" for item in range(portal.items))]


def median_seconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=50, repeat=15)) / 50


def time_predict(portal: Portal, options: str) -> tuple[float, float]:
    """Returns the seconds in predict itself, and those in Python's binding."""
    # The user's own terms are the same for every item, so the peer is spared them.
    workspace = vowpalwabbit.Workspace(f"--cb_explore_adf --ignore_linear U --quiet {options}")
    draw = random.Random(1)
    for _ in range(50):
        lines = visit_lines(portal, draw)
        shown = 1 + draw.randrange(portal.items)
        lines[shown] = f"0:{-int(draw.random() < 0.3)}:{1 / portal.items} {lines[shown]}"
        workspace.learn(lines)
    examples = workspace.parse(visit_lines(portal, draw))
    if len(workspace.predict(examples)) != portal.items:
        raise RuntimeError("Vowpal Wabbit did not score every item")

    def time_refusal(arguments: list[Any]) -> float:
        def call() -> None:
            with contextlib.suppress(RuntimeError, TypeError):
                workspace.predict_multi(arguments)

        return median_seconds(call)

    # The binding converts the list before it predicts, and stops at an entry of the wrong type.
    # That times the conversion alone, once the cost of the failure itself is taken off.
    overhead = time_refusal([*examples, 0]) - time_refusal([0])
    seconds = median_seconds(lambda: workspace.predict_multi(examples)) - overhead
    workspace.finish_example(examples)
    workspace.finish()
    return seconds, overhead
