"""other calls and pool sizes on one core, for information"""

import time

from bench import Bench, Portal, click, require_accepted, wait_until_quiet
from harness import Daemon, pb


def measure(bench: Bench) -> None:
    seconds = 3 if bench.quick else 20
    with bench.portal() as daemon:
        bench.show_rate("decisions in batches of 20", bench.load(daemon, seconds=seconds, batch=20))
        wait_until_quiet(daemon)
        rate = bench.h2load(
            f"http://{daemon.http_address}/v1/recommend",
            b'{"module": "home", "count": 10, "user_id": "user-123456"}',
            "--h1",
            "--clients=64",
            "--header=content-type: application/json",
        )
        bench.show("HTTP/JSON, one user and no clicks", rate, "/s")
        wait_until_quiet(daemon)
        rate = feedback_rate(daemon, 100 if bench.quick else 1000)
        bench.show("Feedback, 1,000 clicks a message", rate, "events/s")
        bench.show("decisions lost", daemon.metrics()["lede_decisions_lost_total"])
    for portal in (Portal(policy="thompson"), Portal(items=20, factors=0), Portal(items=100_000)):
        with bench.portal(portal) as daemon:
            bench.show_rate(f"pool of {portal}", bench.load(daemon, portal, seconds=seconds))
            bench.show("  decisions lost", daemon.metrics()["lede_decisions_lost_total"])


def feedback_rate(daemon: Daemon, message_count: int) -> float:
    """Clicks one slot in each of many decisions, with every message in flight at once."""
    messages = []
    for message in range(message_count):
        users = (f"user-{1000 * message + visit}" for visit in range(1000))
        visits = [pb.RecommendRequest(module="home", count=10, user_id=user) for user in users]
        batch = daemon.recommender.BatchRecommend(pb.BatchRecommendRequest(requests=visits))
        messages.append(pb.FeedbackRequest(events=[click(reply) for reply in batch.responses]))
        # Statistics wait for the learner, so that no decision is shed before it is clicked.
        daemon.editorial.GetItemStats(pb.GetItemStatsRequest(module="home", item_ids=["story-0"]))
    wait_until_quiet(daemon)
    start = time.perf_counter()
    responses = list(daemon.recommender.Feedback(iter(messages)))
    seconds = time.perf_counter() - start
    for response in responses:
        require_accepted(response.results)
    return sum(len(response.results) for response in responses) / seconds
