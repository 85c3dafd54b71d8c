import collections
import csv
import gzip
import io
import json

import pytest
from harness import DATA, pb, run_lede

START = 1_700_000_000
CONFIG = """
modules { name: "home" policy { name: "uniform" } }
modules { name: "side" impressions: REPORTED }
"""
IDS = ["=1+1", "b", "c, d", "<script>"]


def succeed(*arguments, **options):
    result = run_lede(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def evaluate(*arguments, **options):
    return json.loads(succeed("eval", "policy", *arguments, "--json", **options))


def visit(daemon, second, **fields):
    request = pb.RecommendRequest(**({"module": "home", "count": 2} | fields))
    request.time.FromSeconds(START + second)
    return daemon.recommender.Recommend(request)


def event(kind, response, slot, **fields):
    item_id = response.items[slot].item_id
    return pb.Event(type=kind, decision_id=response.decision_id, item_id=item_id, **fields)


@pytest.fixture
def stocked(serve):
    daemon = serve("--clock=client", "--seed=1", config=CONFIG)
    items = [pb.Item(id=name, title=f"About {name}") for name in IDS]
    daemon.catalog.UpsertItems(pb.UpsertItemsRequest(items=items))
    return daemon


@pytest.fixture
def visited(stocked):
    """600 visits, one a second, whose readers click "b" and nothing else."""
    lists = [visit(stocked, i, user_id=f"u{i}", attributes={"city": "Oslo"}) for i in range(600)]
    places = [(shown, slot) for shown in lists for slot in (0, 1)]
    stocked.feedback(
        [event("click", r, slot) for r, slot in places if r.items[slot].item_id == "b"]
    )
    return stocked


def export(daemon, *flags):
    return succeed("export", f"--server={daemon.address}", *flags)


def test_every_format_gives_the_daemons_totals_and_the_same_estimates(visited, tmp_path):
    stats = visited.editorial.GetItemStats(pb.GetItemStatsRequest(module="home")).items
    totals = collections.Counter()
    for line in export(visited).splitlines():
        for slot in json.loads(line)["slots"]:
            totals[slot["item_id"], "shown"] += slot["impressions"]
            totals[slot["item_id"], "clicked"] += slot["clicks"]
            assert slot["probability"] == pytest.approx(0.25, abs=0.1)
    for item in stats:
        assert totals[item.item_id, "shown"] == item.impression_count > 0
        assert totals[item.item_id, "clicked"] == item.click_count

    results = []
    for name in ("log.jsonl", "log.csv.gz", "log.dsjson"):
        export(visited, "-o", tmp_path / name, "--items", tmp_path / "items.jsonl")
        results.append(evaluate(tmp_path / name, "--items", tmp_path / "items.jsonl"))
    assert results[0] == results[1] == results[2]
    logged, default, uniform = results[0]["targets"]
    assert logged["ips"] == totals["b", "clicked"] / 1200
    assert uniform["snips_interval"][0] < 0.25 < uniform["snips_interval"][1]
    assert default["slots"][0]["snips"] > 0.9
    assert default["replay"]["matches"] > 100

    rows = list(
        csv.DictReader(
            io.StringIO(gzip.decompress((tmp_path / "log.csv.gz").read_bytes()).decode())
        )
    )
    assert {row["item_id"] for row in rows} == {"'=1+1", *IDS[1:]}
    assert rows[0]["user_feature_city"] == "Oslo"


def test_reported_impressions_cached_lists_and_dwell(stocked):
    seen, cached = (visit(stocked, 0, module="side", cacheable=flag) for flag in (False, True))
    visit(stocked, 1, module="side", no_learning=True)
    stocked.feedback(
        [event("click", seen, 1), *(event("dwell", seen, 1, value=v) for v in (5, 20))]
    )
    stocked.feedback([event("impression", cached, 0, page_view_id=view) for view in "xyz"])
    stocked.feedback([event("click", cached, 0, page_view_id="y")])
    first, second = (json.loads(line) for line in export(stocked, "--module=side").splitlines())
    assert first["decision_id"] == seen.decision_id
    assert [(s["impressions"], s["clicks"]) for s in first["slots"]] == [(0, 0), (1, 1)]
    assert first["slots"][1]["event_counts"] == {"dwell": 1}
    assert first["slots"][1]["event_values"] == {"dwell": 20}
    assert [(s["impressions"], s["clicks"]) for s in second["slots"]] == [(3, 1), (0, 0)]
    table = export(stocked, "--format=open-bandit")
    assert [row["click"] for row in csv.DictReader(io.StringIO(table))] == ["1", "1", "0", "0"]
    assert evaluate("-", "--target=logged", "--reward=dwell", input=table)["ips"] == 5


def test_times_and_modules_narrow_it(visited):
    visit(visited, 600, module="side")
    assert export(visited, f"--since={START + 100}", f"--until={START + 150}").count("\n") == 50
    assert export(visited, "--since=1h") == ""
    mixed = export(visited, "--until=7d")
    assert "choose one with --module" in run_lede("eval", "policy", "-", input=mixed).stderr
    assert evaluate("-", "--module=home", "--target=logged", input=mixed)["log"]["decisions"] == 600
    assert "takes a date" in run_lede("export", "--since=soon").stderr


def test_a_sampled_log_says_so_or_is_made_even(stocked):
    for second in [*range(100), *[100] * 200]:
        visit(stocked, second)
    result = run_lede("export", f"--server={stocked.address}", "--format=open-bandit")
    assert "weigh each row by 1 / sample_share" in result.stderr
    assert "Left out" in result.stderr
    even = export(stocked, "--format=open-bandit", "--equal-weights")
    assert len({row["sample_share"] for row in csv.DictReader(io.StringIO(even))}) == 1
    assert '"pdrop":0.5' in export(stocked, "--format=dsjson")
    assert export(stocked).count("\n") == 300


def test_a_failed_export_leaves_the_earlier_file(stocked, tmp_path):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out/log.jsonl"
    path.write_text("earlier")
    result = run_lede("export", f"--server={stocked.address}", "-o", path, "--items", path / "no")
    assert "cannot write" in result.stderr
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_the_report_has_plots_and_a_bad_target_is_named(visited, tmp_path):
    target = tmp_path / "<b>.txtpb"
    target.write_text('modules { name: "x" policy { name: "thompson" } }')
    command = ["eval", "policy", "-", "--target", target, "--report", tmp_path / "report.html"]
    assert "DOUBLY ROBUST" in succeed(*command, input=export(visited))
    page = (tmp_path / "report.html").read_text()
    assert "data-chart='" in page
    assert "<b>.txtpb" not in page
    target.write_text('modules { name: "x" policy { name: "psychic" } }')
    assert "<b>.txtpb: " in run_lede(*command, input=export(visited)).stderr


@pytest.mark.skipif(not (DATA / "open-bandit").exists(), reason="needs LEDE_DATA")
def test_open_bandit_values():
    flags = ["--format", "open-bandit", "--target", "uniform"]
    paths = [DATA / f"open-bandit/bts-{name}.csv.gz" for name in ("men", "women")]
    men, women = (evaluate(path, *flags) for path in paths)
    for result, known in (
        (men, [0.943314, 0.00300863, 0.00318942]),
        (women, [3.13419, 0.00743758, 0.00237305]),
    ):
        assert [result[key] for key in ("mean_weight", "ips", "snips")] == pytest.approx(
            known, 5e-6
        )
    assert (men["trusted"], women["trusted"]) == (True, False)
    assert round(women["effective_sample_size"], 1) == 2.1
    assert "ips_interval" not in women
    table = succeed("eval", "policy", paths[1], *flags)
    assert "no estimate can be trusted" in table
    assert "0.744" not in table
    assert "0.237" not in table


@pytest.mark.skipif(not (DATA / "vw-formats").exists(), reason="needs LEDE_DATA")
@pytest.mark.parametrize(
    ("name", "decisions"),
    [("decisionservice.json", 3), ("dsjson_cb.json", 23), ("ccb_reuse_medium.dsjson", 12)],
)
def test_reads_vowpal_wabbits_samples(name, decisions):
    result = evaluate(DATA / "vw-formats" / name)
    assert result["log"]["decisions"] == decisions
    assert not any(target["trusted"] for target in result["targets"])
