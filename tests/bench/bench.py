"""What the parts share: pinned servers, the C++ programs, and the printing of figures."""

import contextlib
import operator
import os
import queue
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Daemon, pb, wait_for

Figures = dict[str, float]
# A comparison and a bound, as in (">=", 50).
Target = tuple[str, float]
COMPARISONS = {">=": operator.ge, "<=": operator.le, "==": operator.eq}


@dataclass(frozen=True)
class Portal:
    """The size of the portal in workload.h."""

    items: int = 1000
    users: int = 1_000_000
    factors: int = 32
    # If not the default.
    policy: str = ""
    kind: str = ""
    # The width of items' embeddings, which the module then compares.
    embedding: int = 0

    def __str__(self) -> str:
        return f"{self.items:,} x {self.factors} {self.policy}".rstrip()

    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in vars(self).items()]

    def config(self, modules: Sequence[str] = ("home",)) -> str:
        settings = f'policy {{ name: "{self.policy}" }} kind: {self.kind or "FEATURED"}'
        settings += " content: EMBEDDING" if self.embedding else ""
        widths = f"factor_count: {self.factors} embedding_width: {self.embedding}\n"
        return widths + "".join(f'modules {{ name: "{name}" {settings} }}\n' for name in modules)


STANDARD = Portal()


@dataclass
class EmptyServer:
    process: subprocess.Popen[str]
    address: str


Server = Daemon | EmptyServer


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(server: Server) -> int:
    pages = Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE")


def wait_until_quiet(daemon: Daemon) -> None:
    """Lets checkpoints and compactions finish, so that they do not skew the next figure."""

    def quiet() -> bool:
        start = cpu_seconds(daemon)
        time.sleep(0.5)
        return cpu_seconds(daemon) - start < 0.025

    wait_for(quiet)


def port_flag(server: Server) -> str:
    return f"--port={server.address.rpartition(':')[2]}"


def require_accepted(results: Sequence[Any]) -> None:
    for result in results:
        if result.outcome != result.ACCEPTED:
            raise RuntimeError(f"not accepted: {result}")


@contextlib.contextmanager
def feedback_stream(daemon: Daemon) -> Iterator[Callable[[Sequence[Any]], None]]:
    """Yields a function that reports events on one stream, and waits until all are accepted."""
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    responses = daemon.recommender.Feedback(iter(requests.get, None))

    def report(events: Sequence[Any]) -> None:
        if events:
            requests.put(pb.FeedbackRequest(events=events))
            require_accepted(next(responses).results)

    try:
        yield report
    finally:
        requests.put(None)


def click(response: Any, slot: int = 0, **fields: Any) -> Any:
    item_id = response.items[slot].item_id
    return pb.Event(type="click", decision_id=response.decision_id, item_id=item_id, **fields)


class Bench:
    """Servers run on one core. This process, and every client it starts, runs on another."""

    def __init__(self, build: Path, quick: bool, held_out: bool) -> None:
        self.build = build
        self.quick = quick
        self.held_out = held_out
        self.missed: list[str] = []
        self.client_core, self.server_core = sorted(os.sched_getaffinity(0))[:2]
        self._pin = ["taskset", "-c", str(self.server_core)]
        self._load_count = 0
        # Affinity is per thread, and imported libraries may have started some.
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), {self.client_core})

    def show(self, name: str, value: float, unit: str = "", target: Target | None = None) -> None:
        number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        line = f"  {name:<58}{number:>12} {unit:<9}"
        if target:
            comparison, bound = target
            met = COMPARISONS[comparison](value, bound)
            line += f"target {comparison} {bound:<8,}{'ok' if met else 'MISSED'}"
            if not met:
                self.missed.append(name)
        print(line.rstrip(), flush=True)

    def show_mean(self, name: str, values: Sequence[float]) -> float:
        """Shows the mean over seeds with its standard error, and returns it."""
        error = statistics.stdev(values) / len(values) ** 0.5
        self.show(f"{name}, {len(values)} seeds", statistics.fmean(values), f"± {error:.2g}")
        return statistics.fmean(values)

    def has(self, data: Path) -> bool:
        if not data.exists():
            print(f"  skipped: {data} is missing; set LEDE_DATA")
        return data.exists()

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """A directory beside the build, since /tmp is often in memory."""
        with tempfile.TemporaryDirectory(prefix="bench-", dir=self.build) as directory:
            yield Path(directory)

    @contextlib.contextmanager
    def daemon(self, *flags: str, config: str = "") -> Iterator[Daemon]:
        with self.scratch() as path, Daemon(path, *flags, config=config, prefix=self._pin) as lede:
            yield lede

    @contextlib.contextmanager
    def portal(
        self, portal: Portal = STANDARD, modules: Sequence[str] = ("home",)
    ) -> Iterator[Daemon]:
        with self.daemon(config=portal.config(modules)) as daemon:
            self.populate(daemon, portal)
            wait_until_quiet(daemon)
            yield daemon

    @contextlib.contextmanager
    def empty_server(self, *flags: str) -> Iterator[EmptyServer]:
        command = [*self._pin, self.program("empty_server"), *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                yield EmptyServer(process, process.stdout.readline().split()[1])
            finally:
                process.kill()

    def program(self, name: str) -> str:
        return str(self.build / f"tests/bench/bench_{name}")

    def run(self, *command: str, meanwhile: Callable[[], object] | None = None) -> Figures:
        """Runs a C++ program, calling `meanwhile` over and over until it ends."""
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                while meanwhile and process.poll() is None:
                    meanwhile()
                output = process.communicate()[0]
            finally:
                process.kill()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return {name: float(value) for name, value in map(str.split, output.splitlines())}

    def populate(self, daemon: Daemon, portal: Portal) -> None:
        self.run(self.program("populate"), port_flag(daemon), *portal.flags())

    def load(
        self,
        server: Server,
        portal: Portal = STANDARD,
        meanwhile: Callable[[], object] | None = None,
        **flags: float,
    ) -> Figures:
        """Runs load.cc with `flags`, and adds the server's share of its core as `server_cpu`."""
        self._load_count += 1
        flags["seed"] = self._load_count
        if isinstance(server, EmptyServer):
            flags["click_share"] = 0
        command = [self.program("load"), port_flag(server), *portal.flags()]
        command += [f"--{name}={value}" for name, value in flags.items()]
        start, cpu_start = time.monotonic(), cpu_seconds(server)
        figures = self.run(*command, meanwhile=meanwhile)
        figures["server_cpu"] = (cpu_seconds(server) - cpu_start) / (time.monotonic() - start)
        if figures["clicks_refused"]:
            self.show("clicks not accepted", figures["clicks_refused"], "", ("==", 0))
        return figures

    def show_rate(self, name: str, load: Figures) -> None:
        cpu = f"(CPU: server {load['server_cpu']:.0%}, client {load['client_cpu']:.0%})"
        self.show(f"{name} {cpu}", load["rate"], "/s")

    def h2load(self, url: str, body: bytes, *flags: str) -> float:
        """Posts one body over and over, and returns the calls per second."""
        with self.scratch() as directory:
            (directory / "body").write_bytes(body)
            timing = f"--duration={2 if self.quick else 10}"
            command = ["h2load", timing, f"--data={directory / 'body'}", *flags, url]
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        rate = re.search(r"([\d.]+) req/s,.* 0 failed, 0 errored", output, re.DOTALL)
        if not rate:
            raise RuntimeError(f"h2load saw failures:\n{output}")
        return float(rate[1])
