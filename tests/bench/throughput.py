"""unary Recommend on one core, against an empty gRPC handler"""

import struct
import time

from bench import Bench, EmptyServer, Figures, wait_until_quiet
from harness import Daemon, pb

VISIT = pb.RecommendRequest(module="home", count=10, user_id="user-123456")


def measure(bench: Bench) -> None:
    short, sustained = (3, 15) if bench.quick else (20, 300)
    with (
        bench.empty_server() as empty,
        bench.empty_server("--lede_transport") as transport,
        bench.portal() as daemon,
    ):
        bench.show("empty handler, by h2load", h2load_rate(bench, empty), "/s")
        best_floor = bench.load(transport, seconds=short)
        bench.show_rate("empty handler in lede's server", best_floor)
        before = bench.load(empty, seconds=short)
        bench.show_rate("empty handler, before", before)
        load = sustain(bench, daemon, sustained)
        wait_until_quiet(daemon)
        after = bench.load(empty, seconds=short)
        bench.show_rate("empty handler, after", after)
        floor = (before["rate"] + after["rate"]) / 2
        bench.show("lede / empty handler", 100 * load["rate"] / floor, "%", (">=", 50))
        bench.show("lede's slowest 10 s / empty handler", 100 * load["slowest_rate"] / floor, "%")
        bench.show(
            "lede / empty handler in its server", 100 * load["rate"] / best_floor["rate"], "%"
        )
        compare_latency(bench, empty, daemon, load["rate"] / 2, short)
        pauses = (1.5, 2.5) if bench.quick else (1.5, 2, 3, 5, 10)
        stall = max(call_after_idling(daemon, pause) for pause in pauses)
        bench.show("slowest first call after idle seconds", 1e3 * stall, "ms", ("<=", 10))


def h2load_rate(bench: Bench, server: EmptyServer) -> float:
    message = VISIT.SerializeToString()
    return bench.h2load(
        f"http://{server.address}/lede.v1.Recommender/Recommend",
        struct.pack(">BI", 0, len(message)) + message,
        "--clients=4",
        "--max-concurrent-streams=16",
        "--header=content-type: application/grpc",
        "--header=te: trailers",
    )


def sustain(bench: Bench, daemon: Daemon, seconds: int) -> Figures:
    """Saturates a daemon that has served nothing yet, and checks that it learns from it all."""
    lags = []

    def watch() -> None:
        lags.append(daemon.metrics()["lede_learner_lag_seconds"])
        time.sleep(0.25)

    load = bench.load(daemon, seconds=seconds, meanwhile=watch)
    bench.show_rate(f"lede for {seconds} s", load)
    bench.show("lede's slowest 10 s", load["slowest_rate"], "/s")
    bench.show("slots clicked", 100 * load["clicks"] / load["slots"], "%")
    bench.show("mean age of a click", load["mean_click_age"], "s")
    bench.show("slowest Feedback reply", 1e3 * load["slowest_feedback"], "ms")
    bench.show("largest learner lag", 1e3 * max(lags), "ms", ("<=", 250))

    stats = daemon.editorial.GetItemStats(pb.GetItemStatsRequest(module="home")).items
    impressions = sum(item.impression_count for item in stats)
    clicks = sum(item.click_count for item in stats)
    bench.show("decisions lost", daemon.metrics()["lede_decisions_lost_total"], "", ("==", 0))
    bench.show("impressions counted less those served", impressions - load["slots"], "", ("==", 0))
    bench.show("clicks counted less those sent", clicks - load["clicks"], "", ("==", 0))
    return load


def compare_latency(
    bench: Bench, empty: EmptyServer, daemon: Daemon, rate: float, seconds: int
) -> None:
    floor = bench.load(empty, seconds=seconds, rate=rate)
    load = bench.load(daemon, seconds=seconds, rate=rate)
    for name, figures in (("empty handler", floor), ("lede", load)):
        bench.show(f"{name} at {rate:,.0f}/s, open loop: CPU", 100 * figures["server_cpu"], "%")
        for quantile in ("p50", "p99", "p999"):
            bench.show(f"  {quantile}", 1e6 * figures[quantile], "us")
    bench.show("lede's p99 / the empty handler's", load["p99"] / floor["p99"], "x", ("<=", 3))


def call_after_idling(daemon: Daemon, pause: float) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    daemon.recommender.Recommend(VISIT)
    return time.perf_counter() - start
