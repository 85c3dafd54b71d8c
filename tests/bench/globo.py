"""the next click in a session, on the Globo.com click log"""

from bench import Bench, Figures
from harness import DATA

CLICKS = DATA / "globo"
# lede's signals were designed on the hours before this.
FIRST_HOUR_SCORED = 96


def measure(bench: Bench) -> None:
    if not bench.has(CLICKS):
        return
    hours = [f"--from_hour={FIRST_HOUR_SCORED}", f"--to_hour={120 if bench.quick else 10_000}"]
    module = "--module=kind: FOR_YOU max_age { seconds: 345600 }"
    figures = bench.run(bench.program("next_click"), f"--clicks={CLICKS}", module, *hours)
    bench.show("clicks predicted", figures["predictions"])
    for metric in ("hit_rate", "mrr"):
        lede = figures[f"lede.{metric}"]
        bench.show(f"{metric} at 10: lede", lede)
        for family, target in (("popularity", 1.3), ("covisits", 1), ("successors", 1)):
            name, value = best_of(figures, family, metric)
            bench.show(f"  {name}", value)
            bench.show(f"  {metric}: lede / {family}", lede / value, "x", (">=", target))


def best_of(figures: Figures, family: str, metric: str) -> tuple[str, float]:
    names = (name for name in figures if name.startswith(family) and name.endswith(metric))
    best = max(names, key=figures.__getitem__)
    return best.partition(".")[0], figures[best]
