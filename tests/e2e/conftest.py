import contextlib
import itertools

import pytest
from harness import Daemon


@pytest.fixture
def serve(tmp_path):
    """Starts daemons that end with the test: `serve("--seed=1", config="factor_count: 4")`."""
    numbers = itertools.count()
    with contextlib.ExitStack() as daemons:
        yield lambda *flags, **options: daemons.enter_context(
            Daemon(tmp_path / f"daemon{next(numbers)}", *flags, **options)
        )


@pytest.fixture
def daemon(serve):
    """An empty daemon with the default config."""
    return serve()
