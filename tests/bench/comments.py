"""the next question that someone comments on (Quantum Computing Stack Exchange)"""

import csv
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from bench import Bench, feedback_stream
from harness import DATA, pb, run_lede
from ranking import SLOTS, Scores, first_new

FOLDER = DATA / "stackexchange"
HALF_LIVES_IN_HOURS = (0.1, 0.3, 1, 3, 8, 24, 72)


def measure(bench: Bench) -> None:
    if not bench.has(FOLDER):
        return
    births = {row["id"]: seconds(row["publish_time"]) for row in rows(FOLDER / "items.csv")}
    newest = sorted(births, key=births.__getitem__, reverse=True)
    commented: dict[str, set[str]] = defaultdict(set)
    counts: dict[float, dict[str, float]] = {hours: {} for hours in HALF_LIVES_IN_HOURS}
    last_time = 0
    scores = Scores()
    config = 'modules { name: "discuss" kind: COMMENTS }'
    with (
        bench.daemon("--clock=client", "--seed=1", config=config) as daemon,
        feedback_stream(daemon) as report,
    ):
        run_lede(
            "import", "items", FOLDER / "items.csv", f"--server={daemon.address}"
        ).check_returncode()
        for row in rows(FOLDER / "comments.csv"):
            user, item, now = row["user_id"], row["item_id"], seconds(row["time"])
            if item in commented[user]:
                continue
            visit = {"user_id": user, "time": {"seconds": now}}
            reply = daemon.recommender.Recommend(
                pb.RecommendRequest(module="discuss", count=SLOTS, **visit)
            )
            shown = [each.item_id for each in reply.items]
            scores.add("lede", shown, {item})
            live = [each for each in newest if births[each] <= now]
            scores.add("newest first", first_new(live, commented[user]), {item})
            for hours, count in counts.items():
                kept = 0.5 ** ((now - last_time) / 3600 / hours)
                # A question counts as its own first comment, so that a new one can be shown.
                count.update(
                    {
                        each: kept * count[each]
                        if each in count
                        else 0.5 ** ((now - births[each]) / 3600 / hours)
                        for each in live
                    }
                )
                ranking = sorted(live, key=count.__getitem__, reverse=True)
                scores.add(
                    f"most commented, half-life {hours} h",
                    first_new(ranking, commented[user]),
                    {item},
                )
                count[item] = count.get(item, 1) + 1
            decision = reply.decision_id if item in shown else ""
            report([pb.Event(type="comment", item_id=item, decision_id=decision, **visit)])
            commented[user].add(item)
            last_time = now
    scores.show(bench, "COMMENTS")


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def seconds(time: str) -> int:
    return int(datetime.fromisoformat(time).timestamp()) + 1
