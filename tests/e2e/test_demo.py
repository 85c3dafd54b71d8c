import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from harness import BINARY, PATIENCE_SECONDS, run_lede

FREE_PORTS = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0"]


@contextlib.contextmanager
def running_demo(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    # The limit ends a read of a line that never comes.
    command = [BINARY, "demo", *FREE_PORTS, f"--seconds={2 * PATIENCE_SECONDS}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def printed_call(demo, program):
    return shlex.split(next(line for line in demo.stdout if line.startswith(f"  {program} ")))


@pytest.mark.parametrize("program", ["curl", "grpcurl"])
def test_the_printed_call_works(tmp_path, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    with running_demo(tmp_path) as demo:
        output = subprocess.check_output(printed_call(demo, program), timeout=PATIENCE_SECONDS)
    items = json.loads(output)["items"]
    assert len(items) == 3
    assert all(item["title"] and item["url"].startswith("https://example.com/") for item in items)


def test_learning_beats_the_baseline():
    result = run_lede("demo", *FREE_PORTS, "--seconds=8")
    assert result.returncode == 0, result.stderr
    lines = re.findall(r"(\d+) s +([\d.]+)% +([\d.]+)%", result.stdout)
    assert [seconds for seconds, _, _ in lines] == ["2", "4", "6", "8"]
    learned = sum(float(rate) for _, rate, _ in lines[2:])
    uniform = sum(float(rate) for _, _, rate in lines[2:])
    assert learned > 1.5 * uniform > 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "closed output"])
def test_stopping_removes_the_data(tmp_path, how):
    with running_demo(tmp_path) as demo:
        printed_call(demo, "curl")
        assert list(tmp_path.iterdir())
        if how == "closed output":
            demo.stdout.close()
        else:
            demo.send_signal(how)
        assert demo.wait(PATIENCE_SECONDS) == 0
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_is_named_and_nothing_is_left(daemon, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("demo")
    flags = [f"--listen={daemon.address}", "--http=127.0.0.1:0"]
    result = run_lede("demo", *flags, env=os.environ | {"TMPDIR": str(scratch)})
    assert result.returncode == 1
    assert daemon.address in result.stderr
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("flag", ["--seconds=-1", "--seconds=soon", "--seed=-1"])
def test_a_bad_number_is_refused(flag):
    result = run_lede("demo", *FREE_PORTS, flag)
    assert result.returncode != 0
    assert flag.partition("=")[0] in result.stderr
