import contextlib
import csv
import json
import os
import pty
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import DATA, pb, run_lede

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are missing")

FEED = """<rss version="2.0"><channel><title>Daily</title><link>https://example.org/</link>
<item><guid>urn:a</guid><title>Harbour reopens</title><link>/a</link>
<pubDate>Fri, 15 Mar 2024 09:30:00 GMT</pubDate></item>
<item><guid>urn:b</guid><title>Rain expected</title></item></channel></rss>"""


def send(daemon, kind, text, *flags, **options):
    return run_lede("import", kind, "-", "--server", daemon.address, *flags, input=text, **options)


def stored_items(daemon):
    items, token = {}, ""
    while True:
        page = daemon.catalog.ListItems(pb.ListItemsRequest(page_size=10_000, page_token=token))
        items |= {item.id: item for item in page.items}
        if not (token := page.next_page_token):
            return items


def item_stats(daemon, item_id):
    request = pb.GetItemStatsRequest(module="home", item_ids=[item_id])
    return daemon.editorial.GetItemStats(request).items[0]


@contextlib.contextmanager
def failing_proxy(daemon, failing_calls):
    """Passes UpsertItems on to the daemon, but answers UNAVAILABLE to the numbered calls."""

    class Proxy(pb.CatalogServicer):
        calls = 0

        def UpsertItems(self, request, context):
            self.calls += 1
            if self.calls in failing_calls:
                context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")
            return daemon.catalog.UpsertItems(request)

    proxy = Proxy()
    handler = grpc.unary_unary_rpc_method_handler(
        proxy.UpsertItems,
        pb.UpsertItemsRequest.FromString,
        pb.UpsertItemsResponse.SerializeToString,
    )
    handlers = grpc.method_handlers_generic_handler("lede.v1.Catalog", {"UpsertItems": handler})
    server = grpc.server(ThreadPoolExecutor(1), [handlers])
    proxy.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield proxy
    finally:
        server.stop(None)


def test_items_arrive_and_a_second_import_changes_nothing(daemon, tmp_path):
    path = tmp_path / "stories.csv"
    path.write_text('slug,Title,topics,language\na,"Tea, or ""chai""",food|india,en\n')
    flags = ["--column", "id=slug", "--pool", "front", path, "--server", daemon.address]
    for _ in range(2):
        result = run_lede("import", "items", *flags)
        assert (result.returncode, result.stdout) == (0, "1 item imported\n")
        item = stored_items(daemon)["a"]
        assert item.title == 'Tea, or "chai"'
        assert (item.topics, item.pools) == (["food", "india"], ["front"])
        assert item.attributes == {"language": "en"}


def test_bad_rows_are_listed_in_order_and_the_rest_go_through(serve):
    daemon = serve(config="factor_count: 2")
    result = send(daemon, "users", "id,factors\na,1|2\nb,1|2|3\nc,1|\x1b[2J\n,1|2\nd,3|4\n")
    assert (result.returncode, result.stdout) == (1, "2 users imported, 3 refused\n")
    problems = result.stderr.splitlines()[:3]
    assert [line.split(": ")[1] for line in problems] == ["line 3", "line 4", "line 5"]
    assert "factors" in problems[0]
    assert "\x1b" not in result.stderr
    users = daemon.catalog.ListUsers(pb.ListUsersRequest()).users
    assert {user.id: list(user.factors) for user in users} == {"a": [1, 2], "d": [3, 4]}


def test_a_flood_of_bad_rows_is_cut_short():
    text = "id,publish_time\n" + "a,soon\n" * 500
    result = run_lede("import", "items", "-", "--dry-run", input=text)
    assert result.stderr.count("standard input: line") == 100
    assert "500 refused" in result.stderr


def test_many_rows_and_large_rows_are_batched_in_order(daemon):
    rows = [{"id": str(n % 15_000), "title": str(n)} for n in range(25_000)]
    rows += [{"id": f"long{n}", "text": "x" * 900_000} for n in range(12)]
    rows += [{"id": "huge", "text": "x" * 2_000_000}]
    with failing_proxy(daemon, ()) as proxy:  # It has gRPC's default limit on a message's size.
        result = send(proxy, "items", "\n".join(map(json.dumps, rows)))
    assert result.stdout == "25012 items imported, 1 refused\n"
    assert "line 15001 is the first to repeat an id" in result.stderr
    assert "line 25013: the row has" in result.stderr
    assert stored_items(daemon)["9999"].title == "24999"


def test_events_count_once_however_often_they_are_imported(daemon):
    send(daemon, "items", "id\na\n")
    text = "type,item_id,user_id,time\n"
    text += "impression,a,,2024-03-15 09:30\n" * 3  # Three visitors.
    text += "click,a,u,2024-03-15 09:31\n" * 2  # One click, logged twice.
    text += "impression,a,u,\n" * 2  # Two visits at unknown times.
    for summary in "6 events imported, 1 already counted", "0 events imported, 7 already counted":
        result = send(daemon, "events", text, "--set", "module=home")
        assert (result.returncode, result.stdout) == (0, summary + "\n")
        stats = item_stats(daemon, "a")
        assert (stats.impression_count, stats.click_count) == (5, 1)


def test_a_click_on_an_unknown_decision_is_refused(daemon):
    result = send(daemon, "events", "type,item_id,decision_id\nclick,a,made-up\n")
    assert (result.returncode, result.stdout) == (1, "0 events imported, 1 refused\n")


def test_polling_a_feed_does_not_bring_back_retracted_stories(daemon):
    for _ in range(2):
        assert send(daemon, "feed", FEED, "--pool", "wire").stdout == "2 items imported\n"
    item = stored_items(daemon)["urn:a"]
    assert (item.url, item.pools) == ("https://example.org/a", ["wire"])
    daemon.catalog.DeleteItems(pb.DeleteItemsRequest(ids=["urn:a", "urn:b"]))
    result = send(daemon, "feed", FEED)
    assert result.returncode == 0
    assert result.stdout == "0 items imported, 2 older than what is stored\n"
    assert stored_items(daemon) == {}


def test_an_unavailable_server_is_tried_again(daemon):
    with failing_proxy(daemon, {1, 2}) as proxy:
        assert send(proxy, "items", "id\na\n").stdout == "1 item imported\n"
    assert list(stored_items(daemon)) == ["a"]


def test_retries_end_and_say_how_far_the_import_got(daemon):
    text = "id\n" + "\n".join(map(str, range(30_000)))
    with failing_proxy(daemon, range(2, 1000)) as proxy:
        result = send(proxy, "items", text, "--retry-seconds", "0.2")
    assert (result.returncode, result.stdout) == (1, "10000 items imported\n")
    assert "rows after line 10001 may be missing" in result.stderr


def test_a_missing_server_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        result = run_lede("import", "items", "-", "--server", address, input="id\na\n")
    assert result.returncode == 1
    assert f"no daemon answers gRPC at {address}; start one with `lede serve`" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["items", "missing.csv"], "missing.csv: cannot open the file: No such file"),
        (["users", "-", "--pool", "a"], "--pool is for items and feeds"),
        (["items", "-", "--timezone", "Paris"], "Europe/Paris"),
        (["items", "-", "--set", "expire_time=soon"], "--set expire_time:"),
    ],
)
def test_a_bad_command_says_why(arguments, message):
    result = run_lede("import", *arguments, "--dry-run", input="id\na\n")
    assert result.returncode == 1
    assert message in result.stderr


def test_flags_settle_ambiguous_dates_and_numbers():
    text = "type;item_id;value;time\ndwell;a;1,5;03/04/2024 12:00\n"
    flags = ["--date-order", "dmy", "--timezone", "Europe/Paris", "--decimal-comma"]
    event = json.loads(run_lede("import", "events", "-", "--dry-run", *flags, input=text).stdout)
    assert (event["value"], event["time"]) == (1.5, "2024-04-03T10:00:00Z")


def test_progress_shows_only_on_a_terminal(daemon):
    assert send(daemon, "items", "id\na\n").stderr == ""
    screen, terminal = pty.openpty()
    send(daemon, "items", "id\na\nb\n", capture_output=False, stderr=terminal)
    os.close(terminal)
    assert b"2 rows" in os.read(screen, 1000)
    os.close(screen)


@needs_data
def test_upworthy_headlines_come_through_unchanged():
    path = DATA / "upworthy/packages.tsv"
    columns = ["--column", "id=test_id", "--column", "title=headline"]
    result = run_lede("import", "items", path, "--dry-run", *columns)
    expected = [line.split("\t")[-1] for line in path.read_text().split("\n")[1:-1]]
    assert [json.loads(line)["title"] for line in result.stdout.split("\n")[:-1]] == expected


@needs_data
def test_stack_exchange_imports_as_it_is(daemon):
    questions = (DATA / "stackexchange/items.csv").read_text()
    assert send(daemon, "items", questions).returncode == 0
    expected = {row["id"]: row["title"] for row in csv.DictReader(questions.splitlines())}
    assert {item.id: item.title for item in stored_items(daemon).values()} == expected
    comments = (DATA / "stackexchange/comments.csv").read_text()
    assert send(daemon, "events", comments).stdout == "3412 events imported\n"
    assert send(daemon, "events", comments).stdout == "0 events imported, 3412 already counted\n"


@needs_data
def test_every_public_feed_imports(daemon):
    for path in sorted(DATA.glob("feeds/*")):
        result = run_lede("import", "feed", path, "--server", daemon.address)
        assert (result.returncode, result.stderr) == (0, ""), path
    items = stored_items(daemon).values()
    assert len(items) > 21
    assert all(item.title and "</" not in item.title for item in items)
