import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from demo import FREE_PORTS, read_until, running_demo
from harness import PATIENCE_SECONDS, run_lede


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    """What a demo that is still running has printed."""
    with running_demo(tmp_path_factory.mktemp("demo")) as demo:
        yield read_until(demo, "grpcurl")


@pytest.mark.parametrize("program", ["curl", "grpcurl"])
def test_the_printed_call_works(output, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = shlex.split(re.search(rf"^  {program} .*", output, re.MULTILINE)[0])
    items = json.loads(subprocess.check_output(command, timeout=PATIENCE_SECONDS))["items"]
    site = re.search(r"http://\S+/site/", output)[0]
    assert len(items) == 3
    assert all(item["title"] and item["url"].startswith(site) for item in items)


def test_learning_climbs_past_the_baseline(output):
    lines = re.findall(r"(\d+) min +([\d.]+)% +([\d.]+)%", output)
    minutes, learned, uniform = zip(*[map(float, line) for line in lines], strict=True)
    assert (minutes[0], minutes[-1]) == (1, 120)
    assert learned[-1] > 1.5 * uniform[-1] > 0
    assert max(learned[1:]) > learned[0]


def test_it_stops_by_itself_when_asked():
    result = run_lede("demo", *FREE_PORTS, "--seconds=1", "--seed=2")
    assert result.returncode == 0, result.stderr
    assert "The portal is now live" in result.stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "closed output"])
def test_stopping_removes_the_data(tmp_path, how):
    with running_demo(tmp_path) as demo:
        read_until(demo, "1 min")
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
