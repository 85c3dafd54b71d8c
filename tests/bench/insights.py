"""what the console's numbers cost, and how good its forecasts are on the Globo.com click log"""

from bench import Bench
from globo import CLICKS


def measure(bench: Bench) -> None:
    for name, flag in (("no attributes", "--nosliced"), ("3 breakdowns", "--sliced")):
        figures = bench.run(bench.program("insights"), flag)
        bench.show(f"{name}: a decision, at 40,000/s", figures["decision_ns"], "ns")
        bench.show(f"{name}: a decision, at 270/s", figures["light_decision_ns"], "ns")
        bench.show(f"{name}: a click", figures["click_ns"], "ns")
        share = (figures["decision_ns"] + 0.3 * figures["click_ns"]) * 40_000 / 1e9
        bench.show(f"{name}: of a core, with 0.3 clicks a decision", 100 * share, "%")
        for question in ("traffic", "trends", "audience"):
            bench.show(f"{name}: {question}", figures[f"{question}_ms"], "ms", ("<=", 2))
    if not bench.has(CLICKS):
        return
    figures = bench.run(bench.program("forecast"), f"--clicks={CLICKS}")
    for age in (30, 120, 360):
        error = figures[f"{age}.error"]
        bench.show(f"forecasts at {age} minutes", figures[f"{age}.stories"])
        bench.show("  within the 90% interval", figures[f"{age}.coverage"], "", (">=", 0.85))
        bench.show("  mean |log(forecast / final)|", error)
        bench.show("  / that of the count so far", error / figures[f"{age}.naive_error"], "x")
        bench.show(
            "  / that of the best fixed multiple", error / figures[f"{age}.growth_error"], "x"
        )
