"""the headline workload under rules, an objective and an experiment, each against itself without"""

import statistics

from bench import STANDARD, Bench, wait_until_quiet
from harness import Daemon, pb

DIVERSE = "list { diversity: 0.35 max_per_topic: 3 }"
VARIANTS = {
    "plain": "",
    "ten rules and diversity": DIVERSE,
    "an objective with a click floor": """objective {
        weights { key: "dwell" value: 1 } min_click_share: 0.9 }""",
    "an experiment": 'experiment { name: "x" arms { name: "a" } arms { name: "b" } }',
}


def put_rules(daemon: Daemon, module: str) -> None:
    rules = [
        pb.Rule(action="PIN", item_id="story-1", slot=1),
        pb.Rule(action="PIN", topic="topic-2", slot=4),
        pb.Rule(action="PIN", item_id="story-3", slot=2, segment={"country": "fr"}),
        pb.Rule(action="BOOST", topic="topic-4", factor=1.5),
        pb.Rule(action="BOOST", source="desk-5", factor=2),
        pb.Rule(action="BURY", topic="topic-6"),
        pb.Rule(action="BLOCK", item_id="story-7"),
        pb.Rule(action="BLOCK", source="desk-8"),
        pb.Rule(action="GUARANTEE", topic="topic-9", min_share=0.15),
        pb.Rule(action="GUARANTEE", item_id="story-10", min_impressions=10**9),
    ]
    for rule in rules:
        rule.module = module
        cost = daemon.rules.PreviewRule(pb.PreviewRuleRequest(rule=rule)).costs[0]
        if cost.item_count == 0:
            raise ValueError(f"the workload has nothing for this rule: {rule}")
        daemon.rules.PutRule(pb.PutRuleRequest(rule=rule, author="bench"))


def measure(bench: Bench) -> None:
    rates: dict[str, list[float]] = {name: [] for name in VARIANTS}
    with bench.portal() as daemon:
        for _ in range(2 if bench.quick else 5):
            for name, settings in VARIANTS.items():
                module = f'modules {{ name: "home" {settings} }}'
                if not daemon.reload(f"factor_count: {STANDARD.factors} {module}"):
                    raise ValueError(daemon.log())
                if settings == DIVERSE:
                    put_rules(daemon, "home")
                rates[name].append(bench.load(daemon, seconds=6)["rate"])
                for rule in daemon.rules.ListRules(pb.ListRulesRequest()).rules:
                    daemon.rules.DeleteRule(pb.DeleteRuleRequest(id=rule.id, author="bench"))
                wait_until_quiet(daemon)
    plain = rates.pop("plain")
    bench.show("plain", statistics.median(plain), "/s")
    for name, own in rates.items():
        ratio = statistics.median(rate / base for rate, base in zip(own, plain, strict=True))
        target = (">=", 70) if VARIANTS[name] == DIVERSE else None
        bench.show(f"{name} / plain", 100 * ratio, "%", target)
