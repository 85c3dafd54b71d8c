"""What outlasts the process."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.timestamp_pb2 import Timestamp
from harness import pb, wait_for
from portal import STORIES, click, outcomes, publish, recommend, totals

START = 1_700_000_000


def listed(call, request, field):
    """Every entry of a paged listing, by id."""
    entries = {}
    while True:
        page = call(request)
        entries |= {entry.id: entry for entry in getattr(page, field)}
        if not page.next_page_token:
            return entries
        request.page_token = page.next_page_token


class Load:
    """Writes of each kind, made until the daemon dies, and those it acknowledged."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.numbers = itertools.count()
        self.items, self.users, self.clicked, self.unanswered = [], [], [], []

    def write_item(self):
        name = f"item{next(self.numbers)}"
        publish(self.daemon, [name])
        self.items.append(name)

    def write_user(self):
        number = next(self.numbers)
        user = pb.User(id=f"user{number}", factors=[number % 100, 1])
        (result,) = self.daemon.catalog.UpsertUsers(pb.UpsertUsersRequest(users=[user])).results
        assert result.outcome == pb.WriteResult.ACCEPTED
        self.users.append(user)

    def write_click(self):
        decision = recommend(self.daemon, count=2, candidate_ids=STORIES)
        self.unanswered.append(click(decision))
        assert outcomes(self.daemon, [click(decision)]) == ["ACCEPTED"]
        self.unanswered.remove(click(decision))
        self.clicked.append(decision)

    def run_then_kill(self, writes):
        def repeat(write):
            with contextlib.suppress(grpc.RpcError):
                while True:
                    write()

        def least_written():
            return min(len(self.items), len(self.users), len(self.clicked))

        target = least_written() + writes
        with ThreadPoolExecutor(6) as pool:
            kinds = [self.write_item, self.write_user, self.write_click]
            writers = [pool.submit(repeat, write) for write in kinds * 2]
            try:
                wait_for(lambda: least_written() >= target or any(w.done() for w in writers))
            finally:
                self.daemon.process.kill()
        self.daemon.kill()
        for writer in writers:
            writer.result()
        assert least_written() >= target


def test_kill_9_under_load_loses_nothing_acknowledged(serve):
    daemon = serve(config="factor_count: 2")
    publish(daemon)
    load = Load(daemon)
    for _ in range(3):
        load.run_then_kill(writes=100)
        daemon.start()

    items = listed(daemon.catalog.ListItems, pb.ListItemsRequest(), "items")
    assert [items[name].title for name in load.items] == [name.title() for name in load.items]
    users = listed(daemon.catalog.ListUsers, pb.ListUsersRequest(), "users")
    assert [users[user.id] for user in load.users] == load.users

    # A click that got no answer may have landed, or its decision may have been lost.
    in_doubt = outcomes(daemon, load.unanswered)
    assert set(in_doubt) <= {"ACCEPTED", "DUPLICATE", "UNKNOWN_DECISION"}
    assert set(outcomes(daemon, [click(d) for d in load.clicked])) == {"DUPLICATE"}
    assert set(outcomes(daemon, [click(d, slot=1) for d in load.clicked])) == {"ACCEPTED"}
    landed = len(in_doubt) - in_doubt.count("UNKNOWN_DECISION")
    assert totals(daemon)[1] == 2 * len(load.clicked) + landed


def test_the_journal_stays_within_its_size(serve):
    daemon = serve(config="journal { max_bytes: 1048576 }")
    publish(daemon)
    first = recommend(daemon)
    assert outcomes(daemon, [click(first)]) == ["ACCEPTED"]
    written_mib = 300
    for _ in range(written_mib // 10):
        items = [pb.Item(id=name, text="x" * 2**19) for name in STORIES * 4]
        daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items))
    wait_for(lambda: outcomes(daemon, [click(first)]) == ["LATE"])

    assert daemon.stop() == 0
    assert sum(file.stat().st_size for file in daemon.data_path.rglob("*")) < written_mib * 2**19
    daemon.start()
    assert totals(daemon) == (1, 1)
    assert outcomes(daemon, [click(recommend(daemon))]) == ["ACCEPTED"]


def test_a_seeded_run_on_the_client_clock_repeats_exactly(serve):
    def play(seed):
        daemon = serve("--clock=client", f"--seed={seed}", config="factor_count: 2")
        publish(daemon)
        replies = []
        for visit in range(200):
            time = Timestamp(seconds=START + 60 * visit)
            reader = {"user_id": f"reader{visit % 7}", "user_factors": [visit % 2, visit % 3]}
            reader["attributes"] = {"device": "ab"[visit % 2], "edition": "xyz"[visit % 3]}
            decision = recommend(daemon, count=2, time=time, **reader)
            if decision.items[0].item_id == STORIES[visit % 2]:
                assert outcomes(daemon, [click(decision, time=time)]) == ["ACCEPTED"]
            replies.append(decision)
        return replies, daemon.editorial.GetItemStats(pb.GetItemStatsRequest(module="home"))

    run = play(seed=7)
    assert play(seed=7) == run
    assert play(seed=8)[1] != run[1]
