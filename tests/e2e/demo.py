"""Runs `lede demo` on free loopback ports."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BINARY, PATIENCE_SECONDS

FREE_PORTS = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0"]


@contextlib.contextmanager
def running_demo(directory: Path) -> Iterator[subprocess.Popen[str]]:
    environment = os.environ | {"TMPDIR": str(directory)}
    # The limit ends a read of a line that never comes.
    command = [str(BINARY), "demo", *FREE_PORTS, f"--seconds={10 * PATIENCE_SECONDS}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(demo: subprocess.Popen[str], text: str) -> str:
    """Returns what the demo prints, up to and with the next line that holds `text`."""
    assert demo.stdout
    output = ""
    for line in demo.stdout:
        output += line
        if text in line:
            return output
    raise RuntimeError(f"the demo ended without printing {text!r}:\n{output}")
