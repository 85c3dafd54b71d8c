import json

import pytest
from harness import pb, run_lede


@pytest.fixture
def portal(daemon):
    items = [
        pb.Item(id="a", title="Plain", pools=["top"], attributes={"language": "en"}),
        pb.Item(id="東京", title="Wide", pools=["top"]),
        pb.Item(id="c", title="One\ntwo\x1b[2J\x9b\u202e"),
    ]
    daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items))
    return daemon


def look(daemon, *arguments):
    result = run_lede(*arguments, "--server", daemon.address)
    assert result.returncode == 0, result.stderr
    return result.stdout


def listed(daemon, *arguments):
    return json.loads(look(daemon, *arguments, "--json"))["items"]


def impressions(daemon):
    return sum(int(item["impression_count"]) for item in listed(daemon, "stats"))


def test_only_a_live_look_counts(portal):
    assert "decision_id" not in look(portal, "recommend")
    explained = look(portal, "recommend", "--explain")
    assert "CHANCE" in explained
    assert "decision_id" not in explained
    assert impressions(portal) == 0
    assert "decision_id: " in look(portal, "recommend", "--live", "-n", "2")
    assert impressions(portal) == 2


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["home"], {"a", "東京", "c"}),
        (["--pool", "top"], {"a", "東京"}),
        (["--filter", "language=en"], {"a"}),
        (["--exclude", "a", "--context", "c"], {"東京"}),
    ],
)
def test_flags_narrow_the_list(portal, flags, expected):
    assert {item["item_id"] for item in listed(portal, "recommend", *flags)} == expected


@pytest.mark.parametrize("command", ["recommend", "stats"])
def test_tables_are_aligned_and_titles_stay_text(portal, command):
    heading, *rows = look(portal, command).replace("東京", "wide").splitlines()
    titles = {row[heading.index("TITLE") :] for row in rows}
    assert titles == {"Plain", "Wide", "One two\ufffd[2J\ufffd\ufffd"}
    as_json = look(portal, command, "--json")
    assert not set(as_json) & set("\x1b\x9b\u202e")
    assert "One\ntwo\x1b[2J\x9b\u202e" in {item["title"] for item in json.loads(as_json)["items"]}


def test_stats_shows_counts_and_says_what_it_hides(portal):
    decision = json.loads(look(portal, "recommend", "--live", "--json"))["decision_id"]
    portal.feedback([pb.Event(type="click", decision_id=decision, item_id="a")])
    assert look(portal, "stats", "--item", "a").splitlines()[1].split()[:2] == ["1", "1"]
    assert look(portal, "stats", "--limit", "1").splitlines()[2].startswith("and 2 more")


def test_an_empty_module_says_what_to_do(daemon):
    assert "lede import" in look(daemon, "recommend")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "sports"], "sports"),
        (["stats", "--module", "sports"], "sports"),
        (["recommend", "--count", "0"], "count"),
        (["recommend", "--filter", "language"], "NAME=VALUE"),
    ],
)
def test_a_bad_request_says_why(daemon, arguments, message):
    result = run_lede(*arguments, "--server", daemon.address)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_wrong_address_says_why(daemon):
    assert "no daemon answers gRPC" in run_lede("stats", "--server", daemon.http_address).stderr
    assert "must be HOST:PORT" in run_lede("stats", "--server", f"http://{daemon.address}").stderr
