import gzip
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import BINARY, ROOT, pb, run_lede, wait_for


def feed(*stories):
    items = "".join(
        f"<item><guid>urn:{n}</guid><title>{n}</title><link>{n}</link></item>" for n in stories
    )
    return f'<rss version="2.0"><channel><title>Daily</title>{items}</channel></rss>'


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        tag = f'"{hash(site.feed)}"'
        status = {"/old": 301, "/local": 301, "/news/rss": 200}.get(
            self.path.partition("?")[0], 404
        )
        if status == 200 and (site.feed is None or self.headers["If-None-Match"] == tag):
            status = 500 if site.feed is None else 304
        site.statuses.append(status)
        self.send_response(status)
        self.send_header(
            "Location", f"file://{site.file}" if self.path == "/local" else "/news/rss"
        )
        self.send_header("ETag", tag)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        if status == 200:
            self.wfile.write(gzip.compress(site.feed.encode()))

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.feed, server.statuses, server.file = feed("ferry"), [], tmp_path / "private.xml"
        server.file.write_text(feed("private"))
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def urls(daemon):
    return [item.url for item in daemon.catalog.ListItems(pb.ListItemsRequest()).items]


def test_a_feed_is_fetched_and_its_links_lead_to_its_site(daemon, site):
    result = run_lede("import", "feed", f"http://me:pw@{site.host}/old", "--server", daemon.address)
    assert result.returncode == 0, result.stderr
    assert urls(daemon) == [f"http://{site.host}/news/ferry"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://me:secret@{host}/gone?key=secret", "404"),
        ("http://{host}/local", "only http"),
        ("file://{file}", "only http"),
    ],
)
def test_a_bad_url_says_why_and_keeps_secrets(daemon, site, url, message):
    url = url.format(host=site.host, file=site.file)
    result = run_lede("import", "feed", url, "--every=1", "--server", daemon.address)
    assert result.returncode == 1
    assert message in result.stderr
    assert "secret" not in result.stderr.replace(str(site.file), "")
    assert urls(daemon) == []


def test_polling_asks_for_changes_outlasts_faults_and_revives_nothing(daemon, site):
    command = [BINARY, "import", "feed", f"http://{site.host}/news/rss", "--every=0.1"]
    with subprocess.Popen([*command, "--server", daemon.address]) as poller:
        try:
            wait_for(lambda: 304 in site.statuses)
            daemon.catalog.DeleteItems(pb.DeleteItemsRequest(ids=["urn:ferry"]))
            site.feed = None
            wait_for(lambda: 500 in site.statuses)
            site.feed = feed("ferry", "rain")
            assert wait_for(lambda: urls(daemon)) == [f"http://{site.host}/news/rain"]
        finally:
            poller.kill()


def test_imported_follows_and_visibility_reach_the_example_module(serve):
    daemon = serve(config=(ROOT / "config/modules.txtpb").read_text())
    for kind, table in (
        ("items", "id,title,producer_id,visibility\na,Hello,bo,Connections\nb,Hi,cy,public\n"),
        ("users", "id,follows\nann,bo|di\n"),
    ):
        assert (
            run_lede("import", kind, "-", "--server", daemon.address, input=table).returncode == 0
        )
    table = run_lede("recommend", "network", "-u", "ann", "--explain", "--server", daemon.address)
    heading, row = table.stdout.splitlines()
    assert "WHY" in heading
    assert row.endswith("Hello")
    refused = run_lede(
        "import", "items", "-", "--server", daemon.address, input="id,visibility\nc,pals"
    )
    assert "PUBLIC, CONNECTIONS" in refused.stderr


def test_a_newsletter_has_one_clickable_list_for_each_reader(serve):
    daemon = serve(config='modules { name: "weekly" kind: NEWSLETTER }')
    readers = [f'"reader" {n}' for n in range(250)]
    daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=[{"id": "a"}, {"id": "b"}]))
    daemon.catalog.UpsertUsers(pb.UpsertUsersRequest(users=[{"id": id} for id in readers]))

    def lists(*arguments, **options):
        result = run_lede("newsletter", "weekly", *arguments, "--server", daemon.address, **options)
        return [json.loads(line) for line in result.stdout.splitlines()] or result.stderr

    sent = lists("-n", "1")
    assert sorted(each["user_id"] for each in sent) == sorted(readers)
    daemon.kill()
    daemon.start()
    clicks = [
        pb.Event(type="click", decision_id=each["decision_id"], item_id=each["items"][0]["item_id"])
        for each in sent
    ]
    assert {result.outcome for result in daemon.feedback(clicks)} == {pb.EventResult.ACCEPTED}
    assert [each["user_id"] for each in lists("-", input="user_id,name\nx,X\ny,Y\nx,X\n")] == [
        "x",
        "y",
    ]
    assert "line 3" in lists("-", input="id,name\nx,X\n,Y\n")
