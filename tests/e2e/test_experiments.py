"""Experiments and trained models in a running daemon."""

import json
import random
import threading

from harness import pb, run_lede
from portal import click, publish, recommend

EXPERIMENT = """modules { name: "home" experiment { name: "trial\\033" %s
  planned_visits: 1000
  arms { name: "random" config { policy { name: "uniform" } } } arms { name: "lede" } } }"""


def lede(daemon, *arguments):
    return run_lede(*arguments, "--server", daemon.address)


def test_an_experiment_is_judged_and_promoted(serve):
    daemon = serve("--clock=client", "--seed=1", config=EXPERIMENT % "")
    publish(daemon)
    assert "too little data" in lede(daemon, "experiments").stdout
    for step in range(30):
        visits = [
            pb.RecommendRequest(
                module="home", count=1, user_id=f"{step}-{i}", time={"seconds": 10**9 + step}
            )
            for i in range(50)
        ]
        replies = daemon.recommender.BatchRecommend(pb.BatchRecommendRequest(requests=visits))
        daemon.feedback([click(r) for r in replies.responses if r.items[0].item_id == "ferry"])
    table = lede(daemon, "experiments", "home").stdout
    assert "better" in table
    assert "\033" not in table

    assert daemon.reload(EXPERIMENT % 'promote: "lede"')
    assert "promoted lede" in lede(daemon, "experiments").stdout
    daemon.kill()
    daemon.start()
    (result,) = json.loads(lede(daemon, "experiments", "--json").stdout)["experiments"]
    assert result["arms"][1]["verdict"] == "BETTER"
    assert recommend(daemon, dry_run=True).items[0].item_id == "ferry"


def train(directory, seed):
    """Even users read even stories, and odd users odd ones."""
    draws = random.Random(seed)
    rows = [
        f"u{user},s{2 * story + user % 2}\n"
        for user in range(400)
        for story in draws.sample(range(15), 6)
    ]
    events, model = directory / f"{seed}.csv", directory / f"{seed}.model"
    events.write_text("user_id,item_id\n" + "".join(rows))
    trained = run_lede("train", "factors", events, "-o", model)
    assert trained.returncode == 0, trained.stderr
    return model


def parity_of_top(daemon, **reader):
    return int(recommend(daemon, dry_run=True, **reader).items[0].item_id[1:]) % 2


def test_models_are_swapped_under_load_and_survive_a_crash(daemon, tmp_path):
    publish(daemon, [f"s{story}" for story in range(30)])
    models = [train(tmp_path, seed) for seed in (1, 2)]
    assert "400" in run_lede("model", "show", models[0]).stdout
    assert "serving" in lede(daemon, "model", "load", models[0]).stdout
    assert parity_of_top(daemon, session_id="new", recent_item_ids=["s1", "s3", "s5"]) == 1

    is_over, answers = threading.Event(), []

    def ask():
        while not is_over.is_set():
            user = len(answers) % 400
            answers.append(None)
            answers[-1] = parity_of_top(daemon, user_id=f"u{user}") == user % 2

    asker = threading.Thread(target=ask)
    asker.start()
    damaged = tmp_path / "damaged.model"
    damaged.write_bytes(models[1].read_bytes()[:-9])
    refusals = [
        lede(daemon, "model", "load", path) for path in (damaged, tmp_path, tmp_path / "no")
    ]
    swaps = [lede(daemon, "model", "load", models[1]), lede(daemon, "model", "rollback")]
    is_over.set()
    asker.join()
    assert set(answers) == {True}
    assert [result.returncode for result in refusals + swaps] == [1, 1, 1, 0, 0]
    assert "nothing changed" in refusals[0].stderr

    daemon.kill()
    daemon.start()
    (slot,) = json.loads(lede(daemon, "model", "list", "--json").stdout)["slots"]
    assert slot["serving"]["version"] == 1
    assert daemon.metrics()['lede_trained_model_version{module="home"}'] == 1
    assert [parity_of_top(daemon, user_id=f"u{user}") for user in range(4)] == [0, 1, 0, 1]
    assert "No model serves" in lede(daemon, "model", "unload").stdout
