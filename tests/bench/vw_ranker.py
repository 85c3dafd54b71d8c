"""Vowpal Wabbit's `--cb_explore_adf`, choosing pages and learning from their slots.

It calls the C++ binding directly and keeps actions parsed, which is several times faster than the
package's Python wrappers.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import vowpalwabbit
from vw_tuning import unclicked_cost


@dataclass(slots=True)
class Ranking:
    actions: list[str]
    # Places in `actions`, best first; and the running total of their chances, by place.
    order: list[int]
    cumulative: list[float]
    exploring_slots: int

    def draw_page(self, slots: int, draw: Callable[[], float]) -> list[int]:
        """Each exploring slot draws from the explorer's distribution. If it draws a story already
        on the page, or does not explore, it takes the best one left."""
        page: list[int] = []
        best = iter(self.order)
        for slot in range(min(slots, len(self.order))):
            if slot < self.exploring_slots:
                place = bisect(self.cumulative, draw() * self.cumulative[-1])
            else:
                place = next(best)
            while place in page:
                place = next(best)
            page.append(place)
        return page


class Ranker:
    """Contexts and actions are in Vowpal Wabbit's text format. Namespace P is the slot."""

    def __init__(self, arguments: str, exploring_slots: int) -> None:
        self._vw = vowpalwabbit.Workspace(f"--cb_explore_adf --quiet {arguments}")
        self._exploring_slots = exploring_slots
        # SquareCB's chances fall strictly with cost. Other explorers' have ties.
        self._ranks_by_chance = "--squarecb" in arguments
        self._unclicked_cost = unclicked_cost(arguments)
        # The stories on offer, by place.
        self.ids: list[str] = []
        self.places: dict[str, int] = {}
        self._actions: list[str] = []
        self._examples: list[Any] = []
        # Each story's action and example, by id and then by the features added for a reader.
        self._variations: dict[str, dict[str, tuple[str, Any]]] = {}

    def offer(self, item_id: str, action: str) -> None:
        """Adds a story, or changes its features."""
        self.withdraw(item_id)
        self.places[item_id] = len(self.ids)
        self.ids.append(item_id)
        self._actions.append(action)
        self._examples += self._vw._parse(action)
        self._variations[item_id] = {"": (action, self._examples[-1])}

    def withdraw(self, item_id: str) -> None:
        if item_id not in self.places:
            return
        place = self.places[self.ids[-1]] = self.places[item_id]
        del self.places[item_id]
        for column in (self.ids, self._actions, self._examples):
            column[place] = column[-1]
            column.pop()
        examples = [example for _, example in self._variations.pop(item_id).values()]
        self._vw.predict_multi(examples)  # Finishing reads the prediction.
        self._vw._finish_example_multi_ex(examples)

    def rank(self, context: str, additions: dict[str, str]) -> Ranking:
        """Scores the stories for the first slot, with more features added to some, by id."""
        actions, examples = self._actions, self._examples
        if not actions:
            return Ranking([], [], [], 0)
        if additions:
            actions, examples = actions.copy(), examples.copy()
            for item_id, features in additions.items():
                place, variations = self.places[item_id], self._variations[item_id]
                if features not in variations:
                    action = f"{actions[place]} {features}"
                    variations[features] = action, self._vw._parse(action)[0]
                actions[place], examples[place] = variations[features]
        shared = self._vw._parse(f"shared |P slot0 {context}")
        self._vw.predict_multi(shared + examples)
        chances = shared[0].get_action_scores()
        self._vw._finish_example_multi_ex(shared)
        merits = chances
        if not self._ranks_by_chance:
            merits = [-example.get_partial_prediction() for example in examples]
        order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
        return Ranking(actions, order, list(accumulate(chances)), self._exploring_slots)

    def learn(self, context: str, slot: int, action: str, clicked: bool) -> None:
        # With `--cb_type mtr` only the action shown is updated, so the others can be left out.
        cost = -1 if clicked else self._unclicked_cost
        examples = self._vw._parse(f"shared |P slot{slot} {context}\n0:{cost}:1 {action}")
        self._vw.learn_multi(examples)
        self._vw._finish_example_multi_ex(examples)

    def close(self) -> None:
        while self.ids:
            self.withdraw(self.ids[-1])
        self._vw.finish()
