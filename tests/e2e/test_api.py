"""The API through both transports."""

import base64
import json
import queue
import re
import shutil
import socket
import subprocess

import grpc
import pytest
from google.protobuf import json_format
from harness import pb, run_lede, wait_for
from portal import STORIES, click, publish, recommend

MIB = 1 << 20
SERVICES = [
    f"lede.v1.{name}"
    for name in [
        "Catalog",
        "Editorial",
        "Experiments",
        "Insights",
        "Log",
        "Models",
        "Recommender",
        "Rules",
    ]
]
METHODS = {
    re.sub(r"\B([A-Z])", r"_\1", method.name).lower(): method
    for service in SERVICES
    for method in pb.Item.DESCRIPTOR.file.pool.FindServiceByName(service).methods
}


def call_grpc(daemon, name, fields):
    method = METHODS[name]
    request = json_format.ParseDict(fields, getattr(pb, method.input_type.name)())
    call = getattr(
        getattr(pb, f"{method.containing_service.name}Stub")(daemon.channel), method.name
    )
    response = next(call(iter([request]))) if name == "feedback" else call(request)
    return json_format.MessageToDict(
        response, including_default_value_fields=True, preserving_proto_field_name=True
    )


def call_http(daemon, name, fields):
    status, reply = daemon.post(name, fields)
    assert status == 200, reply
    return reply


def grpc_error(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code(), caught.value.details()


@pytest.mark.parametrize("transport", [call_grpc, call_http])
def test_every_method(serve, transport):
    daemon = serve(config="factor_count: 2")
    called = set()

    def call(name, **fields):
        called.add(name)
        return transport(daemon, name, fields)

    accepted = {"results": [{"outcome": "ACCEPTED", "reason": ""}]}
    title = 'Fähre "läuft" <b>aus</b>\n⛴'
    assert call("upsert_items", items=[{"id": "ferry", "title": title}]) == accepted
    assert call("upsert_users", users=[{"id": "ann", "factors": [0.5, -1]}]) == accepted
    assert [item["title"] for item in call("list_items")["items"]] == [title]
    assert [user["factors"] for user in call("list_users")["users"]] == [[0.5, -1]]

    decision = call("recommend", module="home", count=3, user_id="ann")
    assert [(item["title"], item["url"]) for item in decision["items"]] == [(title, "")]
    requests = [{"module": "home", "count": 1}, {"module": "sport", "count": 1}]
    served, failed = call("batch_recommend", requests=requests)["responses"]
    assert served["items"][0]["item_id"] == "ferry"
    assert "sport" in failed["error"]["message"]

    event = {"type": "click", "decision_id": decision["decision_id"], "item_id": "ferry"}
    assert call("feedback", events=[event]) == accepted
    (stats,) = call("get_item_stats", module="home")["items"]
    assert (stats["impression_count"], stats["click_count"]) == ("2", "1")

    assert call("list_modules")["modules"][0]["usual_count"] in (1, 3)
    assert call("read_log")["outcomes"][0]["type"] == "click"
    assert call("list_experiments") == {"experiments": []}
    assert call("get_traffic", module="home")["traffic"]["clicks"] == 1
    assert "horizon" in call("get_trends")
    assert call("get_audience")["all"]["readers"] == 1
    assert call("feedback", events=[event | {"type": "dwell", "value": 30}]) == accepted
    assert wait_for(lambda: daemon.post("get_trade_off", {"module": "home"})[0] == 200)
    assert len(call("get_trade_off", module="home")["points"]) == 11

    rule = {"id": "hide", "action": "BLOCK", "item_id": "ferry"}
    assert call("preview_rule", rule=rule)["costs"][0]["lost_click_share"] == 1
    assert call("put_rule", rule=rule, author="Ann")["rule"]["text"] == f'Block "{title}"'
    assert call("recommend", module="home", count=1)["items"] == []
    assert call("delete_rule", id="hide", author="Bo") == {}
    assert [change["rule"]["author"] for change in call("list_rules")["changes"]] == ["Bo", "Ann"]

    events, model = daemon.data_path.parent / "events.csv", daemon.data_path.parent / "model"
    events.write_text("user_id,item_id\n" + "".join(f"{i % 7},{i % 11}\n" for i in range(40)))
    assert run_lede("train", "factors", events, "-o", model).returncode == 0
    loaded = call("load_model", part=base64.b64encode(model.read_bytes()).decode())["slot"]
    assert call("list_models")["slots"] == [loaded]
    assert "serving" not in call("unload_model")["slot"]
    assert call("roll_back_model")["slot"] == loaded

    assert call("delete_items", ids=["ferry"]) == accepted
    assert call("recommend", module="home", count=1)["items"] == []
    assert call("merge_users", merges=[{"user_id": "ann", "from_session_id": "s"}]) == accepted
    assert call("delete_users", ids=["ann"]) == accepted
    assert call("list_users") == {"users": [], "next_page_token": ""}
    assert called == set(METHODS)


@pytest.mark.parametrize("clock", ["wall", "client"])
def test_a_feedback_stream_answers_in_order(serve, clock):
    daemon = serve(f"--clock={clock}")
    publish(daemon)
    sizes = [i % 5 for i in range(200)]
    requests = [
        pb.FeedbackRequest(events=[click(recommend(daemon)) for _ in range(size)]) for size in sizes
    ]
    responses = list(daemon.recommender.Feedback(iter(requests)))
    assert [[result.outcome for result in response.results] for response in responses] == [
        [pb.EventResult.ACCEPTED] * size for size in sizes
    ]


def test_a_feedback_stream_answers_before_the_next_request(daemon):
    publish(daemon)
    event = click(recommend(daemon))
    requests = queue.Queue()
    responses = daemon.recommender.Feedback(iter(requests.get, None))
    for outcome in (pb.EventResult.ACCEPTED, pb.EventResult.DUPLICATE):
        requests.put(pb.FeedbackRequest(events=[event]))
        assert next(responses).results[0].outcome == outcome
    requests.put(None)
    assert list(responses) == []


def test_both_transports_give_the_engines_error(daemon):
    code, details = grpc_error(lambda: recommend(daemon, count=2**31 - 1))
    assert code == grpc.StatusCode.INVALID_ARGUMENT
    assert "count" in details
    assert daemon.post("recommend", {"module": "home", "count": 2**31 - 1}) == (
        400,
        {"error": {"code": 3, "status": "INVALID_ARGUMENT", "message": details}},
    )


def test_bad_grpc_messages(daemon):
    unary = daemon.channel.unary_unary("/lede.v1.Recommender/Recommend")
    stream = daemon.channel.stream_stream("/lede.v1.Recommender/Feedback")
    cut_short, not_utf8 = b"\x0a\x05ho", b"\x0a\x02\xff\xfe"
    for message in (cut_short, not_utf8):
        code, details = grpc_error(lambda message=message: unary(message))
        assert code == grpc.StatusCode.INVALID_ARGUMENT
        assert "not a valid lede.v1.RecommendRequest" in details

    responses = stream(iter([b"", cut_short, b""]))
    assert next(responses) == b""
    assert grpc_error(lambda: next(responses))[0] == grpc.StatusCode.INVALID_ARGUMENT

    too_large = bytes(16 * MIB + 1)
    for call in (lambda: unary(too_large), lambda: list(stream(iter([too_large])))):
        assert grpc_error(call)[0] == grpc.StatusCode.RESOURCE_EXHAUSTED
    unknown = daemon.channel.unary_unary("/lede.v1.Recommender/Guess")
    assert grpc_error(lambda: unknown(b""))[0] == grpc.StatusCode.UNIMPLEMENTED
    assert list(recommend(daemon).items) == []


def test_both_transports_take_a_request_near_the_limit(daemon):
    items = [{"id": str(i), "text": "x" * 1_000_000} for i in range(16)]
    for transport in (call_grpc, call_http):
        results = transport(daemon, "upsert_items", {"items": items})["results"]
        assert [result["outcome"] for result in results] == ["ACCEPTED"] * 16


def test_a_million_empty_entries_are_refused_unparsed(daemon):
    upsert = daemon.channel.unary_unary("/lede.v1.Catalog/UpsertItems")
    assert "over 100000 entries" in grpc_error(lambda: upsert(b"\x0a\x00" * MIB))[1]
    for body in ('{"items": [' + "{}," * MIB + "{}]}", '{"items": ' + "[" * MIB):
        assert "over 100000 JSON objects" in daemon.http("POST", "/v1/upsert_items", body)[1]
    brackets_as_text = {"items": [{"id": "a", "text": '"' + "{[" * 100_000}]}
    assert call_http(daemon, "upsert_items", brackets_as_text)["results"][0]["reason"] == ""


def test_bad_http_requests(daemon):
    path = "/v1/recommend"
    cases = [
        ("POST", path, '{"module": "home", "cuont": 1}', 400, "cuont"),
        ("POST", "/v1/upsert_items", '{"items": [{"id": "a", "titel": "A"}]}', 400, "titel"),
        ("POST", path, '{"module": "home", "count": "many"}', 400, "count"),
        ("POST", path, '{"module": "home", "count": 1, "time": "noon"}', 400, "time"),
        ("POST", path, '{"module": "home", "count": 1, "features": {"x": "NaN"}}', 400, "features"),
        ("POST", path, '{"module": "home", "count": 1', 400, "JSON"),
        ("POST", path, '{"module": "home", "count": 1} {}', 400, "JSON"),
        ("POST", path, '[{"module": "home", "count": 1}]', 400, "JSON"),
        ("POST", path, "module=home&count=1", 400, "JSON"),
        ("POST", path, b'{"module": "caf\xe9", "count": 1}', 400, "UTF-8"),
        ("POST", path, '{"module": "sport", "count": 1}', 404, "sport"),
        ("POST", path, " " * (16 * MIB + 1), 413, "16 MiB"),
        ("POST", path, iter([b" " * MIB] * 17), 413, "16 MiB"),
        ("POST", "/v1/Recommend", "{}", 404, path),
        ("GET", path, None, 405, "POST"),
        ("POST", "/metrics", "", 405, "GET"),
    ]
    for number, (verb, target, body, expected, named) in enumerate(cases):
        status, reply = daemon.http(verb, target, body)
        assert status == expected, (number, reply)
        assert named in json.loads(reply)["error"]["message"], number


def test_a_huge_body_is_refused_before_it_is_sent(daemon):
    host, port = daemon.http_address.split(":")
    with socket.create_connection((host, int(port))) as client:
        client.sendall(b"POST /v1/feedback HTTP/1.1\r\nContent-Length: 9000000000\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_json_as_other_tools_write_it(daemon):
    publish(daemon)
    body = '\ufeff{"module": "home", "count": "1", "candidateIds": ["ferry"], "userId": null}\r\n'
    status, reply = daemon.http("POST", "/v1/recommend", body.encode())
    assert (status, json.loads(reply)["items"][0]["item_id"]) == (200, "ferry")
    assert len(json.loads(daemon.http("POST", "/v1/list_items")[1])["items"]) == len(STORIES)


def test_another_sites_page_cannot_call(daemon):
    publish(daemon)

    def delete(story, headers):
        return daemon.http("POST", "/v1/delete_items", json.dumps({"ids": [story]}), headers)[0]

    assert delete("budget", {"Origin": "https://site.example"}) == 403
    assert delete("budget", {"Origin": "http://site.example", "Host": "site.example"}) == 403
    assert delete("derby", {"Origin": f"http://{daemon.http_address}"}) == 200
    left = {item["id"] for item in daemon.post("list_items", {})[1]["items"]}
    assert left == set(STORIES) - {"derby"}


def test_health(daemon):
    for service in ["", *SERVICES]:
        response = daemon.health.Check(pb.HealthCheckRequest(service=service))
        assert response.status == pb.HealthCheckResponse.SERVING
    unknown = pb.HealthCheckRequest(service="lede.v1.Weather")
    assert grpc_error(lambda: daemon.health.Check(unknown))[0] == grpc.StatusCode.NOT_FOUND
    assert next(daemon.health.Watch(unknown)).status == pb.HealthCheckResponse.SERVICE_UNKNOWN
    assert daemon.http("GET", "/healthz") == (200, "ok\n")
    assert daemon.http("GET", "/readyz") == (200, "ready\n")


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_grpcurl_needs_no_proto_files(daemon):
    def grpcurl(*words, request=None):
        data = [] if request is None else ["-d", json.dumps(request)]
        command = ["grpcurl", "-plaintext", *data, daemon.address, *words]
        return subprocess.check_output(command, text=True)

    publish(daemon)
    assert {"grpc.health.v1.Health", *SERVICES} <= set(grpcurl("list").split())
    assert "rpc Feedback" in grpcurl("describe")
    assert json.loads(grpcurl("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    request = {"module": "home", "count": 5}
    reply = json.loads(grpcurl("lede.v1.Recommender/Recommend", request=request))
    event = {"type": "click", "decision_id": reply["decision_id"], "item_id": "ferry"}
    assert "ACCEPTED" in grpcurl("lede.v1.Recommender/Feedback", request={"events": [event]})
