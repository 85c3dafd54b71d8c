"""real headlines at their real click rates (Upworthy Research Archive)"""

import csv
import random
import statistics
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from bench import Bench
from harness import DATA, Daemon, run_lede
from replay import START, play

PACKAGES = DATA / "upworthy/packages.tsv"
# The archive's makers advise leaving these out: randomisation failed.
BAD_WEEKS = range(201325, 201403)
HEADLINE_COUNT = 100
POOL_SIZE = 25
VISIT_COUNT = 400_000
VISITS_PER_SECOND = 5
VISITS_PER_CALL = 20
# In each period, the oldest headline has made way for a new one.
PERIOD_COUNT = HEADLINE_COUNT - POOL_SIZE + 1
PERIOD_SECONDS = -(-VISIT_COUNT // (VISITS_PER_SECOND * PERIOD_COUNT))


@dataclass
class Headline:
    title: str
    rate: float


def measure(bench: Bench) -> None:
    if not bench.has(PACKAGES):
        return
    tests = read_tests()
    shares = []
    for seed in range(1, 2 if bench.quick else 11):
        draw = random.Random(seed)
        headlines = [draw.choice(test) for test in draw.sample(tests, HEADLINE_COUNT)]
        with bench.daemon("--clock=client", f"--seed={seed}") as daemon:
            import_headlines(daemon, headlines)
            uniform, lede, oracle = serve(daemon, [each.rate for each in headlines], draw)
        shares.append(100 * (lede - uniform) / (oracle - uniform))
        rates = f"uniform {uniform:.2%}, lede {lede:.2%}, oracle {oracle:.2%}"
        bench.show(f"seed {seed}: {rates}", shares[-1], "%")
    bench.show("mean share of the gap won", statistics.mean(shares), "%", (">=", 85))
    if len(shares) > 1:
        bench.show("  its standard error", statistics.stdev(shares) / len(shares) ** 0.5, "%")


def read_tests() -> list[list[Headline]]:
    tests = defaultdict(list)
    with PACKAGES.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if int(row["test_week"]) not in BAD_WEEKS:
                rate = int(row["clicks"]) / int(row["impressions"])
                tests[row["test_id"]].append(Headline(row["headline"], rate))
    return list(tests.values())


def import_headlines(daemon: Daemon, headlines: list[Headline]) -> None:
    def start_of(period: int) -> str:
        return datetime.fromtimestamp(START + period * PERIOD_SECONDS, UTC).isoformat()

    path = daemon.data_path.with_name("headlines.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "title", "publish_time", "expire_time"])
        for n, headline in enumerate(headlines):
            table.writerow([n, headline.title, start_of(n + 1 - POOL_SIZE), start_of(n + 1)])
    result = run_lede("import", "items", path, f"--server={daemon.address}")
    if result.returncode:
        raise RuntimeError(result.stderr)


def serve(daemon: Daemon, rates: list[float], draw: random.Random) -> tuple[float, float, float]:
    """Returns the expected click rates of a uniform choice, of lede's choices, and of the best."""
    pools = [rates[period : period + POOL_SIZE] for period in range(PERIOD_COUNT)]
    bounds = [(statistics.mean(pool), max(pool)) for pool in pools]
    outcomes = []

    def is_clicked(visit: int, item_id: str) -> bool:
        period = visit // VISITS_PER_SECOND // PERIOD_SECONDS
        if not period <= int(item_id) < period + POOL_SIZE:
            raise RuntimeError(f"headline {item_id} was shown outside its time")
        rate = rates[int(item_id)]
        outcomes.append((bounds[period][0], rate, bounds[period][1]))
        return draw.random() < rate

    play(
        daemon,
        range(0, VISIT_COUNT, VISITS_PER_CALL),
        lambda visit: {"time": {"seconds": START + visit // VISITS_PER_SECOND}},
        is_clicked,
    )
    uniform, lede, oracle = map(statistics.fmean, zip(*outcomes, strict=True))
    return uniform, lede, oracle
