"""Compare aov's prints, tables, means and contrasts with live R. Needs emmeans and broom."""

import argparse
import sys
from collections import Counter

from tools.designs.compare import ask_r, differs_by_design, faults
from tools.designs.generate import experiment

parser = argparse.ArgumentParser(prog="python -m tools.designs", description=__doc__)
parser.add_argument("--count", type=int, default=500, help="how many experiments")
parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
options = parser.parse_args()

seeds = range(options.seed, options.seed + options.count)
cases = [experiment(seed) for seed in seeds]
agreed = Counter()
for seed, case, answer in zip(seeds, cases, ask_r(cases), strict=True):
    found = list(faults(case, answer))
    agreed[case.kind] += not found
    for fault in found[:3]:
        print(f"{seed} ({case.kind}, {case.formula}) {fault}")
for kind, count in Counter(case.kind for case in cases).items():
    print(f"{agreed[kind]:4} of {count:4}  {kind}")
defined = sum(map(differs_by_design, cases))
print(f"{agreed.total()} of {len(cases)} agree. In {defined}, the means are by their definition.")
sys.exit(agreed.total() < len(cases))
