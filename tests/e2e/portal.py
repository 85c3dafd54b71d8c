"""Small steps that the daemon's tests share."""

from typing import Any

from harness import Daemon, pb

STORIES = ["budget", "derby", "eclipse", "ferry", "strike"]


def publish(daemon: Daemon, ids: list[str] = STORIES) -> None:
    items = [pb.Item(id=name, title=name.title()) for name in ids]
    results = daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items)).results
    assert [result.outcome for result in results] == [pb.WriteResult.ACCEPTED] * len(ids)


def recommend(daemon: Daemon, module: str = "home", count: int = 1, **fields: Any) -> Any:
    return daemon.recommender.Recommend(pb.RecommendRequest(module=module, count=count, **fields))


def click(decision: Any, slot: int = 0, **fields: Any) -> Any:
    item_id = decision.items[slot].item_id
    return pb.Event(type="click", decision_id=decision.decision_id, item_id=item_id, **fields)


def outcomes(daemon: Daemon, events: list[Any]) -> list[str]:
    return [pb.EventResult.Outcome.Name(result.outcome) for result in daemon.feedback(events)]


def totals(daemon: Daemon) -> tuple[int, int]:
    """The impressions and clicks of all STORIES in the home module."""
    request = pb.GetItemStatsRequest(module="home", item_ids=STORIES)
    items = daemon.editorial.GetItemStats(request).items
    return sum(item.impression_count for item in items), sum(item.click_count for item in items)
