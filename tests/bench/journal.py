"""what the journal takes per decision of 10 slots"""

from bench import Bench, wait_until_quiet
from harness import Daemon


def measure(bench: Bench) -> None:
    with bench.portal() as daemon:
        for name, share in (("no clicks", 0), ("3% of slots clicked", 0.03)):
            bytes_before, decisions_before = totals(daemon)
            bench.load(daemon, seconds=2 if bench.quick else 10, rate=10_000, click_share=share)
            size, decisions = totals(daemon)
            bench.show(name, (size - bytes_before) / (decisions - decisions_before), "bytes")


def totals(daemon: Daemon) -> tuple[float, float]:
    wait_until_quiet(daemon)
    metrics = daemon.metrics()
    return metrics["lede_journal_bytes_total"], metrics["lede_decisions_total"]
