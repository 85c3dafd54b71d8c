"""Plays one-slot visits to a daemon under the client clock."""

from collections.abc import Callable
from typing import Any

from bench import click, feedback_stream
from harness import Daemon, pb

START = 1_700_000_000  # Seconds since the epoch.


def play(
    daemon: Daemon,
    visits: range,
    describe: Callable[[int], dict[str, Any]],
    is_clicked: Callable[[int, str], bool],
) -> None:
    """Serves visits `visits.step` at a time, and reports each batch's clicks before the next.

    `describe(visit)` gives a request's fields, and `is_clicked(visit, item_id)` its outcome.
    """
    with feedback_stream(daemon) as report:
        for first in visits:
            numbers = range(first, min(first + visits.step, visits.stop))
            batch = pb.BatchRecommendRequest()
            for visit in numbers:
                batch.requests.add(module="home", count=1, **describe(visit))
            responses = daemon.recommender.BatchRecommend(batch).responses
            clicks = []
            for visit, request, response in zip(numbers, batch.requests, responses, strict=True):
                if not response.items:
                    raise RuntimeError(f"nothing was shown: {response}")
                if is_clicked(visit, response.items[0].item_id):
                    clicks.append(click(response, time=request.time))
            report(clicks)
