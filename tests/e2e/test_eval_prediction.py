"""`lede eval prediction`, and the methods of `lede train` that make segments."""

import json
import random

import pytest
from harness import run_lede


@pytest.fixture
def lede(tmp_path):
    """Runs beside a log in which phones click even stories, and desks odd ones."""
    draw = random.Random(1)
    lines = ["time,user_id,item_id,type,device"]
    for row in range(6000):
        user, item = draw.randrange(2000), draw.randrange(10)
        kind = "click" if draw.random() < (0.4 if user % 2 == item % 2 else 0.05) else "impression"
        lines.append(f"{1_700_000_000 + row},u{user},i{item},{kind},{('phone', 'desk')[user % 2]}")
    (tmp_path / "log.csv").write_text("\n".join(lines))
    return lambda *arguments: run_lede(*arguments, cwd=tmp_path)


def test_methods_are_compared_in_tables_and_a_page(lede, tmp_path):
    methods = ["--method=tree --segments 4", "--method=factors --loss bpr"]
    result = lede("eval", "prediction", "log.csv", *methods, "--report=out.html")
    assert result.returncode == 0, result.stderr
    for text in ("STRATIFIED", "LOG-LIKELIHOOD", "NDCG", "tree --segments 4 (segments)"):
        assert text in result.stdout
    assert "No errors for factors --loss bpr: its scores only rank." in result.stdout
    assert (tmp_path / "out.html").read_text().count("<canvas role") == 3


def test_a_model_file_is_tested_on_the_whole_log(lede):
    trained = lede("train", "tree", "log.csv", "-o", "tree.model", "--json")
    assert len(json.loads(trained.stdout)["segments"]) == 2
    results = json.loads(
        lede("eval", "prediction", "log.csv", "--model=tree.model", "--json").stdout
    )
    popularity, tree = results["methods"]
    assert (results["split"], results["training_rows"]) == ("none", 0)
    assert popularity["order"]["stratified_auc"] == pytest.approx(0.5, abs=0.03)
    assert tree["order"]["stratified_auc"] > 0.7


def test_the_logged_ctr_is_judged(lede, tmp_path):
    slots = [
        {"item_id": "a", "slot": 1, "ctr": ctr, "impressions": 1, "clicks": clicks}
        for ctr, clicks in ((0.6, 1), (0.2, 0))
    ]
    (tmp_path / "export").write_text("\n".join(json.dumps({"slots": [slot]}) for slot in slots))
    results = json.loads(lede("eval", "prediction", "export", "--logged", "--json").stdout)
    assert results["methods"][0]["error"]["mae"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method=magic"], "is none of: memory newest popularity factors"),
        (["--method=tree --loss bpr"], "--loss"),
        (["--method=pca --factors 0"], "--factors"),
        (["--model=log.csv"], "log.csv: "),
        (["--test-share=1"], "no row is left to train on"),
        (["--report=log.csv"], "is also an input"),
        (["--report=no/such/folder"], "no/such/folder"),
        (["--logged"], "log.csv: line 1"),
        (["--logged", "--method=tree"], "excludes"),
    ],
)
def test_mistakes_are_named(lede, flags, message):
    result = lede("eval", "prediction", "log.csv", *flags)
    assert result.returncode != 0
    assert message in result.stderr
    assert not result.stdout
