import json
import os

import pytest
from harness import DATA, run_lede

WORLD = """
hours: 30 visits: 3000 step_seconds: 600
stories { live: 10 life_hours: 12 base_ctr: 0.1 quality_spread: 0.8 }
page { slots: 2 }
"""
UPWORTHY = WORLD.replace("base_ctr: 0.1 quality_spread: 0.8", "upworthy: true")
HEADER = "test_id\ttest_week\timpressions\tclicks\theadline\n"


@pytest.fixture
def simulate(tmp_path):
    """Runs in a folder that has WORLD as the file `world`, and is also the data folder."""
    (tmp_path / "world").write_text(WORLD)

    def run(*flags, data=tmp_path):
        environment = os.environ | {"LEDE_DATA": str(data)}
        return run_lede("simulate", *flags, cwd=tmp_path, env=environment)

    return run


def configs_of(result):
    assert result.returncode == 0, result.stderr
    [world] = json.loads(result.stdout)["worlds"]
    return {config["config"]: config for config in world["configs"]}


def test_a_built_in_world_compares_the_default_with_uniform(simulate):
    configs = configs_of(simulate("--world=small_town", "--seeds=1", "--json"))
    assert list(configs) == ["default", "uniform"]
    assert configs["default"]["regret"]["mean"] < configs["uniform"]["regret"]["mean"] / 2


def test_a_config_file_is_played_under_the_seeds_asked_for(simulate, tmp_path):
    (tmp_path / "mine").write_text('modules { name: "top" policy { name: "uniform" } }')
    flags = ["--world=world", "--config=mine", "--json"]
    [first] = configs_of(simulate(*flags, "--seeds=3")).values()
    [later] = configs_of(simulate(*flags, "--seeds=2", "--first-seed=2")).values()
    assert abs(first["gap_share"]["mean"]) < 0.05
    assert first["regret"]["by_seed"][1:] == later["regret"]["by_seed"]


def test_the_tables_have_standard_errors_and_deciles(simulate):
    result = simulate("--world=world", "--config=default", "--calibration")
    assert result.stderr == ""
    summary, deciles = (table.splitlines() for table in result.stdout.split("\n\n"))
    assert summary[1].split()[:2] == ["world", "default"]
    assert summary[1].count("±") == 3
    # Five seeds, each with the six hours that follow the first day.
    assert sum(int(line.split()[2]) for line in deciles[1:]) == 5 * 600


def test_the_report_shows_file_names_as_text(simulate, tmp_path):
    (tmp_path / "<b>old & new").write_text("")
    result = simulate("--world=world", "--config=<b>old & new", "--report=out.html")
    assert result.returncode == 0, result.stderr
    page = (tmp_path / "out.html").read_text()
    assert "<td>&lt;b&gt;old &amp; new</td>" in page
    assert page.count("<canvas ") == 2


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (["--world=nowhere"], "", "the worlds are aggregator, "),
        (["--world=bad"], "hours: 1\nvisitors: 2", "bad:2:"),
        (["--world=bad"], WORLD.replace("slots: 2", "slots: 0"), "bad: page.slots is 0"),
        (["--world=upworthy"], "", "set LEDE_DATA"),
        (["--world=world", "--config=nowhere"], "", "nowhere"),
        (["--world=world", "--config=bad"], 'modules { name: "a" policy { name: "x" } }', "bad in"),
        (["--world=world", "--report=no/such/folder"], "", "cannot write no/such/folder"),
        (["--seeds=0"], "", "--seeds"),
        (["--threads=-1"], "", "--threads"),
    ],
)
def test_a_mistake_is_explained(simulate, tmp_path, flags, text, message):
    (tmp_path / "bad").write_text(text)
    result = simulate(*flags)
    assert result.returncode != 0
    assert message in result.stderr
    assert result.stdout == ""


def test_headlines_keep_their_rates_and_failed_weeks_are_left_out(simulate, tmp_path):
    (tmp_path / "upworthy").mkdir()
    rows = 'a\t201420\t100\t30\t"Good" week\nb\t201330\t100\t90\tBad week\n'
    (tmp_path / "upworthy/packages.tsv").write_text(HEADER + rows)
    (tmp_path / "world").write_text(UPWORTHY)
    [config] = configs_of(simulate("--world=world", "--config=uniform", "--json")).values()
    assert config["click_rate"]["mean"] == pytest.approx(0.3, abs=0.015)


@pytest.mark.skipif(not (DATA / "upworthy").exists(), reason="the Upworthy archive is absent")
def test_the_real_archive_has_its_click_rate(simulate, tmp_path):
    (tmp_path / "world").write_text(UPWORTHY.replace("live: 10", "live: 300"))
    flags = ["--world=world", "--config=uniform", "--json"]
    [config] = configs_of(simulate(*flags, data=DATA.resolve())).values()
    assert config["click_rate"]["mean"] == pytest.approx(0.015, abs=0.004)
