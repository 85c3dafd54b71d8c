"""Plays a simulated world to Vowpal Wabbit, through the pipe that world.cc describes."""

import argparse
import contextlib
import functools
import gc
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from harness import pb
from vw_portal import Portal
from vw_ranker import Ranker
from vw_tuning import (
    FINAL_SEEDS,
    LOGISTIC,
    PLAY_OFF_SEEDS,
    SQUARED,
    TUNING_SEEDS,
    Dial,
    Search,
    Setting,
    cached,
)

STEADY_SQUARECB = Dial("--squarecb --gamma_exponent 0 --gamma_scale", 1000, 3)
RIVALS = [
    {"explorer": Dial("--softmax --lambda", 8, 2)},
    {"explorer": Dial("--squarecb --gamma_scale", 3, 3)},
    {"explorer": Dial("--epsilon", 0.03, 3, most=1)},
    {"explorer": Dial("--bag", 8, 2, least=1, most=16)},
    {"learner": SQUARED, "explorer": replace(STEADY_SQUARECB, start=10_000)},
]
# Options of the code around Vowpal Wabbit, which are tuned with its own.
OWN_OPTIONS = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
OWN_OPTIONS.add_argument("--explore_first_slot_only", action="store_true")
OWN_OPTIONS.add_argument("--wait_in_median_delays", type=float, default=4)


def tuned_regrets(build: Path, path: Path) -> tuple[Setting, list[float]]:
    """Returns the best setting for the world in a file, and its regret under each final seed."""
    world = read_world(path)
    program = build / "tests/bench/bench_world"
    trial = cached(
        build, path.stem, world.SerializeToString(), functools.partial(play, program, path)
    )
    dials = {"learner": LOGISTIC, "explorer": STEADY_SQUARECB}
    if world.page.click_delay_seconds >= world.step_seconds / 2:
        dials["wait"] = Dial("--wait_in_median_delays", 3, 3)
    switches = switches_for(world)
    start = Setting(dials, frozenset(switch for switch, on in switches.items() if on))
    # The fewer stories a world has, the more its seeds differ.
    story_count = world.stories.live * (1 + world.hours / world.stories.life_hours)
    seeds = TUNING_SEEDS[: 3 if story_count < 120 else 2 if story_count < 1000 else 1]
    finalists = Search(trial, seeds).tune(start, list(switches), RIVALS)
    best = finalists[0]
    # Where finding one story can decide a run, the winner may only have been lucky.
    if story_count < 120 or world.stories.heavy_tails:
        best = Search(trial, PLAY_OFF_SEEDS, hopeless=1.2).play_off(finalists)
    return best, [trial(str(best), seed) for seed in FINAL_SEEDS]


def read_world(path: Path) -> Any:
    return text_format.Parse(path.read_text(), pb.World())


def switches_for(world: Any) -> dict[str, bool]:
    """The options worth trying, and whether each starts on. vw_portal.py names the namespaces."""
    readers = world.readers
    # Crossing an item's id with itself doubles its pace of learning; with its age, lets it drift.
    switches = {"--ignore W": False, "-q II": False, "-q IA": False}
    if world.stories.ageing == 0:
        switches |= {"--ignore A --ignore L": False}
    if readers.supplies_factors:
        switches |= {"-q UI": True, "-q UT": True}
        if readers.taste == readers.CURVED:
            switches |= {"--cubic UUI": False, "--cubic UUT": False}
    if readers.regions or readers.device_spread:
        switches |= {"-q RI": readers.regions > 0, "-q RT": True}
    if readers.taste_spread:
        switches |= {"-q XT": not readers.supplies_factors}
    if world.page.slots > 1:
        switches |= {"--explore_first_slot_only": False}
    return switches


def play(program: Path, path: Path, arguments: str, seed: int) -> float:
    """Returns the regret per 1,000 visits."""
    world = read_world(path)
    own, rest = OWN_OPTIONS.parse_known_args(arguments.split())
    # Readers do not differ in how much they click overall, so an id's own weight is only noise.
    rest += ["-b", "22", "--ignore_linear", "X", "--random_seed", str(seed)]
    ranker = Ranker(" ".join(rest), 1 if own.explore_first_slot_only else world.page.slots)
    wait_seconds = own.wait_in_median_delays * world.page.click_delay_seconds
    command = [str(program), str(path), str(seed)]
    with (
        contextlib.closing(ranker),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        gc.disable()  # It would walk every decision over and over, and find nothing.
        try:
            return answer_calls(process, Portal(ranker, world, wait_seconds, seed))
        finally:
            gc.enable()


def answer_calls(process: subprocess.Popen[bytes], portal: Portal) -> float:
    assert process.stdin and process.stdout
    writes = {
        "UpsertUsersRequest": portal.upsert_users,
        "UpsertItemsRequest": portal.upsert_items,
        "DeleteItemsRequest": portal.delete_items,
        "FeedbackRequest": portal.feedback,
    }
    while header := process.stdout.readline():
        kind, size = header.decode().split()
        message = getattr(pb, kind).FromString(process.stdout.read(int(size)))
        if kind == "Estimate":
            return float(message.mean)
        if kind in writes:
            writes[kind](message)
        else:
            reply = portal.recommend(message).SerializeToString()
            process.stdin.write(b"BatchRecommendResponse %d\n%b" % (len(reply), reply))
            process.stdin.flush()
    raise RuntimeError("the world ended early")
