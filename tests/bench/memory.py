"""the daemon's resident memory"""

import random
import time
from collections.abc import Iterator
from typing import Any

from bench import STANDARD, Bench, Portal, require_accepted, resident_bytes, wait_until_quiet
from harness import Daemon, pb

HISTORY_LENGTH = 50
READERS_PER_MESSAGE = 100


def measure(bench: Bench) -> None:
    measure_featured(bench)
    measure_for_you(bench)


def measure_for_you(bench: Bench) -> None:
    portal = Portal(items=5000, users=0, factors=0, kind="FOR_YOU")
    sizes = []
    with bench.portal(portal) as daemon:
        # The first readers also fill the graphs, and a restart empties the store's buffers.
        for readers in (range(10_000), range(10_000, 50_000)):
            fill_histories(daemon, readers, portal)
            daemon.stop()
            daemon.start()
            sizes.append(settled_bytes(daemon))
    name = "FOR_YOU: added by a reader with a history and a profile"
    bench.show(name, (sizes[1] - sizes[0]) / len(readers), "bytes")


def measure_featured(bench: Bench) -> None:
    with bench.portal(Portal(users=0)) as daemon:
        bare = settled_bytes(daemon)
        bench.show("with 1,000 items and no users", bare / 1e6, "MB")
        bench.populate(daemon, STANDARD)
        added = settled_bytes(daemon) - bare
        bench.show("added by 1,000,000 users, just written", added / 1e6, "MB", ("<=", 300))
        daemon.stop()
        daemon.start()
        added = settled_bytes(daemon) - bare
        bench.show("added by 1,000,000 users, after a restart", added / 1e6, "MB", ("<=", 300))

        # The first readers also fill the store's buffers, so only the rest are measured.
        count = 40_000 if bench.quick else 200_000
        fill_histories(daemon, range(count // 2))
        start = settled_bytes(daemon)
        fill_histories(daemon, range(count // 2, count // 2 + count))
        per_reader = (settled_bytes(daemon) - start) / count
        name = f"added by a history of {HISTORY_LENGTH} items, over {count:,} readers"
        bench.show(name, per_reader, "bytes", ("<=", 1500))
        bench.show(
            "shortest history in a sample",
            shortest_history(daemon, count),
            "items",
            (">=", HISTORY_LENGTH),
        )


def settled_bytes(daemon: Daemon) -> int:
    wait_until_quiet(daemon)
    time.sleep(12)  # The allocator gives freed memory back over 10 s.
    return resident_bytes(daemon)


def fill_histories(
    daemon: Daemon, readers: range, portal: Portal = STANDARD, event: str = "read"
) -> None:
    def messages() -> Iterator[Any]:
        for first in readers[::READERS_PER_MESSAGE]:
            message = pb.FeedbackRequest()
            for reader in range(first, first + READERS_PER_MESSAGE):
                for item in random.Random(reader).sample(range(portal.items), HISTORY_LENGTH):
                    message.events.add(
                        type=event, user_id=f"user-{reader}", item_id=f"story-{item}"
                    )
            yield message

    for response in daemon.recommender.Feedback(messages()):
        require_accepted(response.results)


def shortest_history(daemon: Daemon, reader_count: int) -> int:
    """Among the first readers that are on one page of the listing."""
    users = daemon.catalog.ListUsers(pb.ListUsersRequest(page_size=10_000)).users
    readers = (user for user in users if int(user.id.removeprefix("user-")) < reader_count)
    return min(len(user.recent_item_ids) for user in readers)
