"""Vowpal Wabbit behind lede's API: the catalogue, histories and click join that it needs.

A story's namespaces are I (id), T (topic), S (source), W (words), A (age bucket), L (log of age)
and F (times shown, already read). A visit's are H (hour), R (attributes), X (user) and U (factors).
"""

import heapq
import math
import random
import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from harness import pb
from vw_ranker import Ranker, Ranking

# Ages are in half-octaves, of which the first ends after about six minutes.
AGE_UNIT_SECONDS = 900
AGES_PER_OCTAVE = 2
# The feature for a story that a reader has been shown this many times; more are like the last.
SHOWINGS = ("", "shown1", "shown2", *["shown3"] * 2, *["shown5"] * 4, *["shown9"] * 8, "shown17")


def seconds(timestamp: Any) -> float:
    return float(timestamp.seconds + 1e-9 * timestamp.nanos)


@dataclass(slots=True)
class Story:
    content: str
    publish_time: float
    expire_time: float

    @classmethod
    def of(cls, item: Any) -> "Story":
        words = " ".join(re.findall(r"\w+", item.title.lower()))
        # A new headline is a new item too, so that what the old one earned does not bind it.
        edition = f"{item.id}.{item.update_time.seconds}"
        content = f"|I {edition} |T {' '.join(item.topics)} |S {item.source} |W {words}"
        expire_time = seconds(item.expire_time) if item.HasField("expire_time") else math.inf
        return cls(content, seconds(item.publish_time), expire_time)

    def action_at(self, now: float) -> tuple[str, float]:
        """Returns the story's features, and the time until which they hold."""
        age = int(AGES_PER_OCTAVE * math.log2(1 + (now - self.publish_time) / AGE_UNIT_SECONDS))
        next_age = AGE_UNIT_SECONDS * (2 ** ((age + 1) / AGES_PER_OCTAVE) - 1)
        action = f"{self.content} |A age{age} |L octaves:{age / AGES_PER_OCTAVE} |F"
        return action, min(max(self.publish_time + next_age, now + 1), self.expire_time)


@dataclass(slots=True)
class History:
    showings: dict[str, int] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Decision:
    user_id: str
    context: str
    item_ids: list[str]
    actions: list[str]


@dataclass(slots=True)
class PageView:
    time: float
    decision: Decision
    clicked: tuple[int, ...] = ()
    learned: bool = False


class Portal:
    """Answers the calls that a simulated world makes.

    A page view is learned `wait_seconds` after it, slot by slot, with the clicks heard by then. A
    later click is learned as one more example.
    """

    def __init__(self, ranker: Ranker, world: Any, wait_seconds: float, seed: int) -> None:
        self._ranker = ranker
        self._wait_seconds = wait_seconds
        self._slots = world.page.slots
        self._reports_impressions = world.delivery.cache_seconds > 0
        self._keeps_histories = world.readers.fatigue > 0 or world.readers.already_read > 0
        self._draw = random.Random(seed).random
        self._factors: dict[str, str] = {}
        self._histories: defaultdict[str, History] = defaultdict(History)
        self._update_times: dict[str, float] = {}
        self._stories: dict[str, Story] = {}
        self._decisions: list[Decision] = []
        self._page_views: dict[str, PageView] = {}
        self._waiting: deque[PageView] = deque()
        # A heap of when each story's features must next be looked at, and its id.
        self._reviews: list[tuple[float, str]] = []

    def upsert_users(self, request: Any) -> None:
        for user in request.users:
            self._factors[user.id] = " ".join(f"{n}:{x:.3f}" for n, x in enumerate(user.factors))

    def upsert_items(self, request: Any) -> None:
        for item in request.items:
            if self._is_news(item.id, item.update_time):
                self._stories[item.id] = Story.of(item)
                heapq.heappush(self._reviews, (-math.inf, item.id))

    def delete_items(self, request: Any) -> None:
        for item_id in request.ids:
            if self._is_news(item_id, request.update_time):
                self._stories.pop(item_id, None)
                self._ranker.withdraw(item_id)

    def feedback(self, request: Any) -> None:
        for event in request.events:
            key = event.page_view_id or event.decision_id
            view = self._page_views.get(key)
            if view is None:
                decision = self._decisions[int(event.decision_id)]
                view = self._count_page_view(key, seconds(event.time), decision)
            if event.type == "click":
                self._count_click(view, event.item_id)

    def recommend(self, batch: Any) -> Any:
        now = seconds(batch.requests[0].time)
        self._learn_until(now - self._wait_seconds)
        self._review_stories(now)
        hour = f"|H hour{int(now // 7200 % 12)}"
        # Nothing is learned within a batch, so readers who look alike share a prediction.
        rankings: dict[str, Ranking] = {}
        response = pb.BatchRecommendResponse()
        for request in batch.requests:
            user_id = request.user_id
            context = hour
            if attributes := request.attributes:
                context += " |R " + " ".join(sorted([attributes[name] for name in attributes]))
            if user_id:
                context += f" |X {user_id} |U {self._factors.get(user_id, '')}"
            if context not in rankings:
                rankings[context] = self._ranker.rank(context, self._history_features(user_id))
            ranking = rankings[context]
            places = ranking.draw_page(self._slots, self._draw)
            ids = [self._ranker.ids[place] for place in places]
            decision = Decision(user_id, context, ids, [ranking.actions[each] for each in places])
            decision_id = str(len(self._decisions))
            self._decisions.append(decision)
            if not self._reports_impressions and not request.no_learning:
                self._count_page_view(decision_id, now, decision)
            add_item = response.responses.add(decision_id=decision_id).items.add
            for item_id in ids:
                add_item(item_id=item_id)
        return response

    def _is_news(self, item_id: str, update_time: Any) -> bool:
        if seconds(update_time) <= self._update_times.get(item_id, -math.inf):
            return False
        self._update_times[item_id] = seconds(update_time)
        return True

    def _review_stories(self, now: float) -> None:
        while self._reviews and self._reviews[0][0] <= now:
            _, item_id = heapq.heappop(self._reviews)
            story = self._stories.get(item_id)
            if story and now < story.expire_time:
                action, next_time = story.action_at(now)
                self._ranker.offer(item_id, action)
                heapq.heappush(self._reviews, (next_time, item_id))
            else:
                self._ranker.withdraw(item_id)

    def _history_features(self, user_id: str) -> dict[str, str]:
        history = self._histories.get(user_id)
        if history is None:
            return {}
        for item_id in history.showings.keys() - self._ranker.places.keys():
            del history.showings[item_id]
        features = {item_id: SHOWINGS[count] for item_id, count in history.showings.items()}
        for item_id in history.read & features.keys():
            features[item_id] += " read"
        return features

    def _count_page_view(self, key: str, time: float, decision: Decision) -> PageView:
        view = self._page_views[key] = PageView(time, decision)
        self._waiting.append(view)
        if decision.user_id and self._keeps_histories:
            showings = self._histories[decision.user_id].showings
            for item_id in decision.item_ids:
                showings[item_id] = min(showings.get(item_id, 0) + 1, len(SHOWINGS) - 1)
        return view

    def _count_click(self, view: PageView, item_id: str) -> None:
        decision = view.decision
        slot = decision.item_ids.index(item_id)
        view.clicked += (slot,)
        if view.learned:
            self._ranker.learn(decision.context, slot, decision.actions[slot], True)
        if decision.user_id in self._histories:
            self._histories[decision.user_id].read.add(item_id)

    def _learn_until(self, time: float) -> None:
        learn = self._ranker.learn
        while self._waiting and self._waiting[0].time <= time:
            view = self._waiting.popleft()
            view.learned = True
            for slot, action in enumerate(view.decision.actions):
                learn(view.decision.context, slot, action, slot in view.clicked)
