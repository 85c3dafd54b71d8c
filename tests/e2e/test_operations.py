"""Flags, signals, logs and metrics."""

import json
import queue
import re
import shutil
import signal
import socket
import subprocess

import grpc
import pytest
from harness import ROOT, pb, run_lede, wait_for
from portal import click, outcomes, publish, recommend, totals


def failed_start(tmp_path, **flags):
    """Runs a daemon that must refuse to start, and returns its log."""
    flags = {"data": tmp_path / "other", "listen": "127.0.0.1:0", "http": "127.0.0.1:0"} | flags
    result = run_lede("serve", *(f"--{name}={value}" for name, value in flags.items()))
    assert result.returncode > 0
    return result.stderr


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_help_and_version():
    assert re.fullmatch(r"lede \d+\.\d+\.\d+\n", run_lede("--version").stdout)
    text = run_lede("serve", "--help").stdout
    for expected in ("127.0.0.1:7100", "127.0.0.1:7180", "./lede-data", "Examples:"):
        assert expected in text


@pytest.mark.parametrize(
    ("host", "bound"),
    [
        ("localhost", "127.0.0.1:"),
        pytest.param("[::1]", "[::1]:", marks=pytest.mark.skipif(not has_ipv6(), reason="no IPv6")),
    ],
)
def test_hosts(serve, host, bound):
    daemon = serve(host=host)
    assert daemon.address.startswith(bound)
    assert daemon.http_address.startswith(bound)
    publish(daemon, ["ferry"])
    assert daemon.post("list_items", {})[1]["items"][0]["id"] == "ferry"


def test_what_is_in_use_is_refused(daemon, tmp_path):
    for flag, address in (("listen", daemon.address), ("http", daemon.http_address)):
        assert f"{address}: the port is in use" in failed_start(tmp_path, **{flag: address})
    assert not (tmp_path / "other").exists()
    log = failed_start(tmp_path, data=daemon.data_path)
    assert str(daemon.data_path) in log
    assert "in use" in log
    publish(daemon)


def test_bad_flags_are_refused(tmp_path):
    for address in ("7100", ":7100", "127.0.0.1", "127.0.0.1:65536", "::1:0", "http://localhost:0"):
        assert "HOST:PORT" in failed_start(tmp_path, listen=address)
    for flag, value in (("seed", -1), ("seed", 2**64), ("clock", "sun"), ("log-format", "xml")):
        assert f"--{flag}" in failed_start(tmp_path, **{flag: value})
    config = tmp_path / "lede.txtpb"
    assert str(config) in failed_start(tmp_path, config=config)
    config.write_text("factor_count: 2\nmoduls {}\n")
    assert re.search(r"lede\.txtpb:2:.*moduls", failed_start(tmp_path, config=config))
    config.write_text("factor_count: -1")
    assert "factor_count" in failed_start(tmp_path, config=config)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_clean_shutdown_with_clients_connected(daemon, how):
    publish(daemon)
    requests = queue.Queue()
    requests.put(pb.FeedbackRequest(events=[click(recommend(daemon))]))
    feedback = daemon.recommender.Feedback(iter(requests.get, None))
    next(feedback)
    watch = daemon.health.Watch(pb.HealthCheckRequest())
    assert next(watch).status == pb.HealthCheckResponse.SERVING
    last = recommend(daemon)

    host, port = daemon.http_address.split(":")
    with socket.create_connection((host, int(port))) as stalled:
        stalled.sendall(b"POST /v1/feedback HTTP/1.1\r\nContent-Length: 10\r\n\r\n{")
        daemon.process.send_signal(how)
        assert next(watch).status == pb.HealthCheckResponse.NOT_SERVING
        assert feedback.code() == grpc.StatusCode.UNAVAILABLE
        assert daemon.stop(how) == 0
    requests.put(None)
    assert daemon.log().endswith(" info stopped\n")

    daemon.start()
    assert outcomes(daemon, [click(last)]) == ["ACCEPTED"]
    assert totals(daemon) == (2, 2)


def test_reload_keeps_learning_and_rejects_a_bad_file_whole(serve):
    daemon = serve("--clock=client", "--seed=1")
    publish(daemon)
    for _ in range(50):
        decision = recommend(daemon)
        if decision.items[0].item_id == "ferry":
            daemon.feedback([click(decision)])
    learned = daemon.post("get_item_stats", {"module": "home"})[1]
    assert learned["items"][0]["item_id"] == "ferry"

    def serves(module):
        return daemon.post("recommend", {"module": module, "count": 1, "dry_run": True})[0] == 200

    good = 'modules { name: "home" } modules { name: "sport" }\n'
    for bad in ("colour: 1", 'modules { name: "x" policy { name: "tarot" } }'):
        assert not daemon.reload(good + bad)
        assert not serves("sport")
    daemon.wait_for_log(r"error config rejected.*lede\.txtpb:2:.*colour")
    daemon.wait_for_log(r"error config rejected.*tarot")
    assert daemon.reload(good)
    assert serves("sport")
    assert daemon.post("get_item_stats", {"module": "home"})[1] == learned
    assert daemon.metrics()['lede_config_reloads_total{outcome="rejected"}'] == 2


@pytest.mark.parametrize("log_format", ["plain", "json"])
def test_a_log_entry_is_one_line_whatever_its_text(tmp_path, log_format):
    name = 'a "b"\\\n\x1b[31mé'
    (line,) = failed_start(
        tmp_path, config=tmp_path / name, **{"log-format": log_format}
    ).splitlines()
    assert "\x1b" not in line
    if log_format == "json":
        assert name in json.loads(line)["message"]
    else:
        assert re.match(r"\d{4}-\d\d-\d\dT[\d:.]+Z error ", line)


def test_every_line_of_a_json_log_is_json(serve):
    daemon = serve("--log-format=json")
    with pytest.raises(grpc.RpcError):
        daemon.channel.unary_unary("/lede.v1.Recommender/Recommend")(b"\x0a\x01\xff")
    assert daemon.reload("")
    assert daemon.stop() == 0
    entries = [json.loads(line) for line in daemon.log().splitlines()]
    assert {tuple(entry) for entry in entries} == {("time", "level", "message")}
    assert {"config reloaded", "stopped"} <= {entry["message"] for entry in entries}


def test_metrics_count_calls(daemon):
    publish(daemon)
    decisions = [recommend(daemon) for _ in range(3)]
    list(daemon.recommender.Feedback(pb.FeedbackRequest(events=[click(d)]) for d in decisions))
    daemon.post("recommend", {"module": "home", "count": 1})
    daemon.post("recommend", {"module": "home", "count": -1})
    daemon.post("recommend", "not an object")

    wait_for(lambda: daemon.metrics()["lede_decisions_total"] == 4)
    metrics = daemon.metrics()
    assert {name: n for name, n in metrics.items() if name.startswith("lede_calls") and n} == {
        'lede_calls_total{transport="grpc",method="UpsertItems",code="OK"}': 1,
        'lede_calls_total{transport="grpc",method="Recommend",code="OK"}': 3,
        'lede_calls_total{transport="grpc",method="Feedback",code="OK"}': 3,
        'lede_calls_total{transport="http",method="Recommend",code="OK"}': 1,
        'lede_calls_total{transport="http",method="Recommend",code="INVALID_ARGUMENT"}': 2,
    }
    labels = 'transport="grpc",method="Recommend"'
    assert metrics[f'lede_call_duration_seconds_bucket{{{labels},le="+Inf"}}'] == 3
    assert metrics[f"lede_call_duration_seconds_sum{{{labels}}}"] > 0


def test_every_metric_is_documented(daemon):
    served = re.findall(r"^# TYPE (\w+)", daemon.http("GET", "/metrics")[1], re.MULTILINE)
    manual = (ROOT / "docs/operations.md").read_text()
    assert sorted(served) == sorted(re.findall(r"^\| `(lede_\w+)", manual, re.MULTILINE))


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_accepts_the_metrics(serve):
    daemon = serve(config=r'modules { name: "home" } modules { name: "a \"b\" \\ é" }')
    publish(daemon)
    daemon.feedback([click(recommend(daemon)), pb.Event(type="shrug")])
    page = daemon.http("GET", "/metrics")[1]
    result = subprocess.run(
        ["promtool", "check", "metrics"], input=page, text=True, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr
