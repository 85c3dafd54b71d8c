"""how often an offline 95% interval covers what the target wins live"""

import collections

from bench import Bench

WORLD = """
hours: 12 visits: 4000 step_seconds: 60 traffic_swing: 0.5
stories { live: 8 life_hours: 4 life_variation: 0.5 base_ctr: 0.05 quality_spread: 0.6 }
page { slots: 2 drop_off: 0.2 click_delay_seconds: 10 }
"""
READERS = "readers { known: 400 anonymous_share: 0.3 taste_spread: 0.7 traits: 4 }"
EXPLORING = "policy { random_share: 0.2 }"
NEWEST = "policy { name: 'caller_order' }"
SETTINGS = {
    "20% random lists": {"world": WORLD, "logger": EXPLORING, "target": NEWEST},
    "Thompson sampling": {
        "world": WORLD,
        "logger": "policy { name: 'thompson' random_share: 0.05 }",
        "target": NEWEST,
    },
    "returning readers, sampled log": {
        "world": WORLD.replace("4000", "8000") + READERS,
        "logger": EXPLORING,
        "journal": "probabilities_per_second: 8",
        "target": NEWEST,
    },
}
ESTIMATORS = ("ips", "snips", "doubly_robust")


def covered(counts: collections.Counter[str], name: str) -> float:
    return 100 * (1 - (counts[f"{name}.above"] + counts[f"{name}.below"]) / counts[f"{name}.runs"])


def run(bench: Bench, seeds: int, **flags: object) -> dict[str, float]:
    words = [f"--{name}={value}" for name, value in flags.items()]
    return bench.run(bench.program("coverage"), f"--seeds={seeds}", *words)


def measure(bench: Bench) -> None:
    seeds = 30 if bench.quick else 200
    pooled: collections.Counter[str] = collections.Counter()
    for number, (name, flags) in enumerate(SETTINGS.items()):
        counts: collections.Counter[str] = collections.Counter()
        for key, value in run(bench, seeds, first_seed=1 + 1000 * number, **flags).items():
            counts[key.partition(".")[2]] += round(value)
        bench.show(f"{name}: estimates trusted, of {2 * seeds}", counts["snips.runs"])
        for estimator in ESTIMATORS:
            bench.show(f"  {estimator} covers", covered(counts, estimator), "%")
        pooled += counts
    for estimator in ESTIMATORS:
        for target in ((">=", 93), ("<=", 97)):
            bench.show(f"in all, {estimator} covers", covered(pooled, estimator), "%", target)

    world = WORLD.replace("4000", "20000").replace("step_seconds: 60", "step_seconds: 20")
    rare = collections.Counter(
        {key: round(value) for key, value in run(bench, seeds // 3, world=world).items()}
    )
    bench.show(f"0.2% random lists: estimates trusted, of {seeds // 3}", rare["uniform.snips.runs"])
    for estimator in ESTIMATORS:
        bench.show(f"  {estimator} covers", covered(rare, f"uniform.{estimator}"), "%")

    flags = {"world": WORLD.replace("4000", "8000"), "logger": "policy { name: 'uniform' }"}
    learner = run(bench, seeds // 5, target="kind: FEATURED", replay="true", **flags)
    for name in ("replay", "doubly_robust"):
        ratio = learner[f"target.{name}.ratio"] / learner[f"target.{name}.runs"]
        bench.show(f"the default config, learning: {name} over live", ratio, "x")
        misses = learner[f"target.{name}.above"] + learner[f"target.{name}.below"]
        bench.show(f"  intervals that miss, of {seeds // 5}", misses)
