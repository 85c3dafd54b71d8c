"""Measures lede's headline figures, and prints each beside its target.

Exits with 1 if a target is missed. docs/benchmarks.md gives the method.
"""

import argparse
import importlib
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Each is a module here with a function `measure(bench)`.
PARTS = (
    "throughput",
    "variants",
    "in_process",
    "freshness",
    "memory",
    "journal",
    "export",
    "open_bandit",
    "intervals",
    "upworthy",
    "training",
    "training_priors",
    "training_scale",
    "experiments",
    "objective",
    "steering",
    "regret",
    "classify",
    "kinds",
    "newsletter",
    "large_pool",
    "globo",
    "lastfm",
    "comments",
    "console",
    "comment_methods",
    "segments",
    "insights",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"all of: {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="shorter runs and fewer seeds")
    parser.add_argument("--held-out", action="store_true", help="`regret` adds the held-out worlds")
    parser.add_argument(
        "--build",
        type=Path,
        metavar="DIR",
        default=os.environ.get("LEDE_BUILD", ROOT / "build"),
        help="the build directory, which also holds the data (default: $LEDE_BUILD, or build)",
    )
    options = parser.parse_args()
    for part in options.parts:
        if part not in PARTS:
            parser.error(f"there is no part {part!r}; choose from {', '.join(PARTS)}")
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("two cores are needed: one for the daemon and one for its clients")

    # The end-to-end harness looks for the binary when it is imported.
    os.environ["LEDE_BINARY"] = str(options.build / "lede")
    sys.path.append(str(ROOT / "tests/e2e"))
    bench = importlib.import_module("bench").Bench(
        options.build.resolve(), options.quick, options.held_out
    )
    for part in options.parts or PARTS:
        module = importlib.import_module(part)
        print(f"\n{part}: {module.__doc__}", flush=True)
        module.measure(bench)
    print("\nMissed: " + "; ".join(bench.missed) if bench.missed else "\nNo target was missed.")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
