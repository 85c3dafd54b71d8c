"""Runs the real lede binary, and talks to it over gRPC and HTTP.

The binary is $LEDE_BINARY, or else build/lede. `pb` has every message of the API by name, as in
`pb.RecommendRequest`.
"""

import http.client
import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import grpc

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("LEDE_BINARY", ROOT / "build/lede")).resolve()
# The public data sets. Checks that need them skip if this folder is missing.
DATA = Path(os.environ.get("LEDE_DATA", ROOT.parent / "shared/data"))
PATIENCE_SECONDS = 60

T = TypeVar("T")


def _generate_api() -> SimpleNamespace:
    """Compiles the API's protos and gRPC's health proto, and gathers their messages and stubs."""
    protos = sorted(path.relative_to(ROOT / "proto") for path in ROOT.glob("proto/**/*.proto"))
    protos.append(Path("health.proto"))
    names: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as out:
        includes = [f"-I{ROOT / 'proto'}", "-I/usr/share/grpc-proto/grpc/health/v1"]
        outputs = [f"--python_out={out}", f"--grpc_out={out}"]
        plugin = "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin"
        subprocess.run(["/usr/bin/protoc", plugin, *includes, *outputs, *protos], check=True)
        sys.path.insert(0, out)
        for proto in protos:
            for suffix in ("_pb2", "_pb2_grpc"):
                module = ".".join(proto.with_suffix("").parts) + suffix
                names |= vars(importlib.import_module(module))
        sys.path.remove(out)
    return SimpleNamespace(**{name: value for name, value in names.items() if name[0].isupper()})


pb = _generate_api()


def wait_for(probe: Callable[[], T | None]) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {PATIENCE_SECONDS} s")
        time.sleep(0.01)
    return value


def run_lede(*arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a subcommand to its end. `options` go to subprocess.run."""
    defaults: dict[str, Any] = {"capture_output": True, "text": True, "timeout": PATIENCE_SECONDS}
    return subprocess.run([BINARY, *arguments], check=False, **(defaults | options))


class Daemon:
    """`lede serve` on free loopback ports, with its data, config and log in `directory`.

    `prefix` is a command to run it under, such as taskset. `recommender`, `catalog` and the like
    are gRPC stubs; `address` and `http_address` are HOST:PORT.
    """

    def __init__(
        self,
        directory: Path,
        *flags: str,
        config: str = "",
        host: str = "127.0.0.1",
        prefix: Sequence[str] = (),
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.data_path = directory / "data"
        self.config_path = directory / "lede.txtpb"
        self.log_path = directory / "lede.log"
        self.config_path.write_text(config)
        paths = [f"--data={self.data_path}", f"--config={self.config_path}"]
        ports = [f"--listen={host}:0", f"--http={host}:0"]
        self._command = [*prefix, str(BINARY), "serve", *paths, *ports, *flags]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        """Starts the process; again after stop() or kill(), on the same data and new ports."""
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)
        try:
            bound = self.wait_for_log(r"serving gRPC on (\S+:\d+) and HTTP on (\S+:\d+)")
        except BaseException:
            self.process.kill()
            raise
        self.address, self.http_address = bound.groups()
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(self.address, options)
        self.recommender = pb.RecommenderStub(self.channel)
        self.catalog = pb.CatalogStub(self.channel)
        self.editorial = pb.EditorialStub(self.channel)
        self.rules = pb.RulesStub(self.channel)
        self.experiments = pb.ExperimentsStub(self.channel)
        self.models = pb.ModelsStub(self.channel)
        self.health = pb.HealthStub(self.channel)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals the process, waits for it, and returns its exit code."""
        self.process.send_signal(how)
        code = self.process.wait(PATIENCE_SECONDS)
        self.channel.close()
        return code

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def reload(self, config: str) -> bool:
        """Reloads the config, and returns whether it was applied."""

        def attempts() -> float:
            return sum(n for name, n in self.metrics().items() if "config_reloads_total" in name)

        before = attempts()
        self.config_path.write_text(config)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: attempts() > before)
        return self.metrics()["lede_config_last_reload_successful"] == 1

    def log(self) -> str:
        return self.log_path.read_text()

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def probe() -> re.Match[str] | None:
            exited = self.process.poll() is not None
            match = re.search(pattern, self.log())
            if exited and not match:
                raise RuntimeError(f"lede exited with {self.process.returncode}:\n{self.log()}")
            return match

        return wait_for(probe)

    def feedback(self, events: Sequence[Any]) -> list[Any]:
        """Reports events over gRPC, and returns their results."""
        (response,) = self.recommender.Feedback(iter([pb.FeedbackRequest(events=events)]))
        return list(response.results)

    def http(
        self, verb: str, path: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> tuple[int, str]:
        """Makes one HTTP request, and returns the status and body."""
        connection = http.client.HTTPConnection(self.http_address, timeout=PATIENCE_SECONDS)
        try:
            connection.request(verb, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def post(self, method: str, request: Any) -> tuple[int, Any]:
        """Calls a method, named in snake_case, with JSON. Returns the status and the reply."""
        status, body = self.http("POST", f"/v1/{method}", json.dumps(request))
        return status, json.loads(body)

    def metrics(self) -> dict[str, float]:
        """Every sample in /metrics, by its name and labels as printed."""
        lines = self.http("GET", "/metrics")[1].splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}
