import gzip
import json
import os
import random

import pytest
from harness import run_lede

RANDOM = random.Random(1)
CLICKS = [(i % 60, RANDOM.randrange(10) * 3 + i % 3, 1_700_000_000 + i) for i in range(600)]
EVENTS = "user_id,item_id,time\n" + "".join(f"u{u},s{s},{time}\n" for u, s, time in CLICKS)
ITEMS = "slug,topics\n" + "".join(f"s{i},section {i % 3}\n" for i in range(30))
USERS = "id,club\n" + "".join(f"u{i},c{i % 3}\n" for i in range(60))
DESCRIBED = ("--items", "items.csv", "--item-column", "id=slug", "--users", "users.csv")


@pytest.fixture
def train(tmp_path):
    for name, text in {"events": EVENTS, "items": ITEMS, "users": USERS}.items():
        (tmp_path / f"{name}.csv").write_text(text)

    def run(*flags, method="factors", events="events.csv", output="out.model", **options):
        return run_lede("train", method, events, "-o", output, *flags, cwd=tmp_path, **options)

    return run


@pytest.mark.parametrize(
    ("method", "flags", "name", "width"),
    [
        ("factors", [], "factors, squared loss", 5),
        ("factors", ["--loss=rank", "--commenters"], "factors, rank loss, with commenters", 5),
        ("regression", [], "regression, squared loss", 5),
        ("transitions", [], "transitions, BPR loss", 9),
    ],
)
def test_each_method_shows_progress_and_a_summary(train, tmp_path, method, flags, name, width):
    done = train(*DESCRIBED, "--factors=4", "--json", *flags, method=method)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["method"], summary["width"]) == (name, width)
    assert (summary["user_count"], summary["item_count"]) == (60, 30)
    assert sorted(summary["item_columns"]) == [f"topic section {i}" for i in range(3)]
    assert len(summary["reader_columns"]) == (3 if method == "regression" else 0)
    assert summary["file_bytes"] == (tmp_path / "out.model").stat().st_size
    assert "pass 1 of" in done.stderr


def test_a_log_gives_the_same_model_however_it_was_saved(train, tmp_path):
    spreadsheet = "\ufeff" + EVENTS.replace("user_id", "User ID").replace(",", ";")
    (tmp_path / "saved.csv").write_text(spreadsheet.replace("\n", "\r\n\r\n"))
    (tmp_path / "events.gz").write_bytes(gzip.compress(EVENTS.encode()))
    models = set()
    for events in ("events.csv", "saved.csv", "events.gz", "-"):
        done = train("--threads=1", *DESCRIBED, method="regression", events=events, input=EVENTS)
        assert done.returncode == 0, done.stderr
        models.add((tmp_path / "out.model").read_bytes())
    assert len(models) == 1


def test_no_users_keeps_their_ids_out_of_the_file(train, tmp_path):
    train("--threads=1", "--factors=1")
    assert b"\x03u59" in (tmp_path / "out.model").read_bytes()
    assert json.loads(train("--threads=1", "--factors=1", "--no-users", "--json").stdout)[
        "folds_in"
    ]
    assert b"\x03u59" not in (tmp_path / "out.model").read_bytes()


@pytest.mark.parametrize(
    ("flags", "options", "message"),
    [
        ([], {"events": "missing.csv"}, "missing.csv: "),
        ([], {"events": "-", "input": EVENTS + "u1,s1,soon\n"}, "standard input: line 602: time"),
        ([], {"output": "events.csv"}, "is also an input"),
        ([], {"output": "nowhere/out.model"}, "nowhere/out.model"),
        ([], {"env": os.environ | {"TMPDIR": "nowhere"}}, "set TMPDIR"),
        (["--ratings"], {}, "--column value=HEADER"),
        (["--factors=200"], {"method": "transitions"}, "the most for this method is 127"),
        (["--commenters"], {"method": "regression"}, "--commenters"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(train, tmp_path, flags, options, message):
    (tmp_path / "out.model").write_text("the last good model")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = train(*flags, **options)
    assert done.returncode != 0
    assert message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
