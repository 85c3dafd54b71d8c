"""artists, related artists and friends' updates (Last.fm, HetRec 2011)"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from bench import Bench, feedback_stream, require_accepted
from harness import DATA, Daemon, pb
from ranking import SLOTS, Scores, first_new
from replay import START

FOLDER = DATA / "lastfm"
SEED = 11
HELD_OUT_SHARE = 0.2
NETWORK_VISITS = 3

Lists = dict[str, list[str]]


def measure(bench: Bench) -> None:
    if not bench.has(FOLDER):
        return
    draw = random.Random(SEED)
    artists = {user: draw.sample(own, len(own)) for user, own in grouped("user_artists").items()}
    measure_artists(bench, artists, draw)
    measure_updates(bench, artists, draw)


def rows(name: str) -> list[list[str]]:
    lines = (FOLDER / f"{name}.dat").read_text(errors="replace").strip().split("\n")
    return [line.split("\t") for line in lines[1:]]


def grouped(name: str, key: int = 0, value: int = 1) -> Lists:
    groups: Lists = defaultdict(list)
    for row in rows(name):
        groups[row[key]].append(row[value])
    return groups


def in_batches(entries: Sequence[Any]) -> Iterable[Sequence[Any]]:
    return (entries[first : first + 5000] for first in range(0, len(entries), 5000))


def upsert(daemon: Daemon, items: Sequence[Any]) -> None:
    for batch in in_batches(items):
        require_accepted(daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=batch)).results)


def visit(daemon: Daemon, chosen: set[str], **request: Any) -> list[str]:
    """Returns the list, having clicked those on it that were chosen."""
    reply = daemon.recommender.Recommend(pb.RecommendRequest(count=SLOTS, **request))
    shown = [item.item_id for item in reply.items]
    clicks = [
        pb.Event(type="click", decision_id=reply.decision_id, item_id=item)
        for item in shown
        if item in chosen
    ]
    require_accepted(daemon.feedback(clicks))
    return shown


def measure_artists(bench: Bench, artists: Lists, draw: random.Random) -> None:
    """Each user reads most of their artists, and then sees one list. The rest are hits."""
    known = {user: own[int(HELD_OUT_SHARE * len(own)) :] for user, own in artists.items()}
    popular = [
        artist
        for artist, _ in Counter(artist for own in known.values() for artist in own).most_common()
    ]
    tags = grouped("user_taggedartists", key=1, value=2)
    items = [
        pb.Item(
            id=row[0], title=row[1], topics=[tag for tag, _ in Counter(tags[row[0]]).most_common(5)]
        )
        for row in rows("artists")
    ]
    users = draw.sample(list(artists), len(artists))
    reads = [
        pb.Event(type="read", user_id=user, item_id=artist, time={"seconds": START + turn})
        for turn, user in enumerate(users)
        for artist in known[user]
    ]
    for module in ("for_you", "newsletter", "related"):
        scores = Scores()
        with bench.daemon(
            "--clock=client",
            "--seed=1",
            config=f'modules {{ name: "{module}" kind: {module.upper()} }}',
        ) as daemon:
            upsert(daemon, items)
            with feedback_stream(daemon) as report:
                for batch in in_batches(reads):
                    report(batch)
            for turn, user in enumerate(users, len(users) + 3600):
                hidden = set(artists[user]) - set(known[user])
                request = {"module": module, "user_id": user, "time": {"seconds": START + turn}}
                scores.add(
                    "lede", visit(daemon, hidden, context_item_id=known[user][0], **request), hidden
                )
                scores.add("most listeners", first_new(popular, known[user]), hidden)
        scores.show(bench, module.upper())


def measure_updates(bench: Bench, artists: Lists, draw: random.Random) -> None:
    """An update says that a friend listens to an artist, and is a hit if the reader does too."""
    friends = grouped("user_friends")
    listeners = Counter(artist for own in artists.values() for artist in own)
    updates = [
        pb.Item(id=f"{user}/{artist}", topics=[artist], producer_id=user, visibility="CONNECTIONS")
        for user, own in artists.items()
        for artist in own
    ]
    draw.shuffle(updates)
    seen: dict[tuple[str, str], list[str]] = defaultdict(list)
    scores = Scores()
    with bench.daemon(
        "--clock=client", "--seed=1", config='modules { name: "friends" kind: NETWORK }'
    ) as daemon:
        upsert(daemon, updates)
        users = [pb.User(id=user, follows=own) for user, own in friends.items()]
        require_accepted(daemon.catalog.UpsertUsers(pb.UpsertUsersRequest(users=users)).results)
        visitors = draw.sample(NETWORK_VISITS * list(friends), NETWORK_VISITS * len(friends))
        for turn, user in enumerate(visitors):
            offered = {
                f"{friend}/{artist}": artist
                for friend in friends[user]
                for artist in artists[friend]
            }
            hits = {update for update, artist in offered.items() if artist in artists[user]}
            ranking = sorted(offered, key=lambda update: -listeners[offered[update]])
            request = {"module": "friends", "user_id": user, "time": {"seconds": START + 10 * turn}}
            lists = {
                "lede": visit(daemon, hits, exclude_ids=seen["lede", user], **request),
                "friends' artists by true listeners": first_new(
                    ranking, seen["friends' artists by true listeners", user]
                ),
            }
            for method, shown in lists.items():
                scores.add(method, shown, hits)
                seen[method, user] += shown
    scores.show(bench, "NETWORK")
