"""1,000,000 live items that come and go, through the index and by an exact scan"""

from bench import Bench


def measure(bench: Bench) -> None:
    for name, flags in (("FEATURED", ["--seed=11"]), ("FOR_YOU", ["--seed=12", "--for_you"])):
        with bench.scratch() as data:
            figures = bench.run(
                *("taskset", "-c", f"{bench.client_core},{bench.server_core}"),
                bench.program("large_pool"),
                f"--data={data}",
                f"--seconds={30 if bench.quick else 60}",
                *flags,
            )
        bench.show(f"{name}: loading", figures["upserts_per_second"], "items/s")
        bench.show("  visits learned from", figures["visits"])
        bench.show("  slowest Feedback reply meanwhile", 1e3 * figures["slowest_feedback"], "ms")
        bench.show("  a decision", 1e6 * figures["indexed_seconds"], "us")
        bench.show("  a decision by exact scan", 1e6 * figures["exact_seconds"], "us")
        speed_up = figures["exact_seconds"] / figures["indexed_seconds"]
        bench.show(f"  {name}: exact / indexed", speed_up, "x", (">=", 20))
        bench.show(f"  {name}: exact top 10 found", 100 * figures["recall"], "%", (">=", 95))
        bench.show("    a tenth of the way through training", 100 * figures["early_recall"], "%")
        bench.show("  resident memory for each item", figures["bytes_per_item"], "bytes")
