"""Put random models through linmod and live R, and fail on any unexplained difference.

Needs Rscript on PATH, with broom and car. Run it from the root of the repository.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tools.differential.case import Case
from tools.differential.generalized import generate_glm
from tools.differential.generate import generate
from tools.differential.groups import UNEXPLAINED
from tools.differential.help_pages import help_page_cases
from tools.differential.inject import MISSED, injected
from tools.differential.r_process import RProcess
from tools.differential.report import show_briefly, show_counts, show_in_full, show_injected
from tools.differential.trials import Trial, trials


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tools.differential", description=__doc__)
    add = parser.add_argument
    add("--cases", type=int, default=1000, metavar="N", help="how many cases to run")
    add("--start", type=int, default=0, metavar="K", help="the first case, to share out a run")
    add("--seed", type=int, default=1, metavar="S")
    add("--case", type=int, nargs="+", metavar="K", help="replay these cases, shown in full")
    add("--brief", action="store_true", help="with --case, show only the differences")
    add("--glm", action="store_true", help="generate generalized linear models")
    add("--help-pages", action="store_true", help="use the models in R's own examples")
    add("--show", default=UNEXPLAINED, metavar="WORDS", help="list this group or kind of verdict")
    add("--inject", action="store_true", help="corrupt linmod's answers, to test the judge")
    cache = Path(tempfile.gettempdir()) / "linmod-differential"
    add("--cache", type=Path, default=cache, help="the folder that keeps R's answers")
    add("--no-cache", dest="cache", action="store_const", const=None)
    return parser.parse_args()


def chosen_cases(options: argparse.Namespace) -> Iterable[Case]:
    if options.help_pages:
        cases = help_page_cases(options.cache)
        return [cases[number] for number in options.case] if options.case else cases
    return (
        (generate_glm if options.glm else generate)(options.seed, number)
        for number in options.case or range(options.start, options.start + options.cases)
    )


def compare(found: Iterable[Trial], options: argparse.Namespace) -> bool:
    """Whether every difference is explained."""
    counts: Counter[tuple[str, str]] = Counter()
    names = set()
    for oracle, verdicts in found:
        names.add(oracle.case.name)
        counts.update((each.group, each.kind) for each in verdicts)
        listed = [each for each in verdicts if options.show in f"{each.group} {each.kind}"]
        if options.case and not options.brief:
            show_in_full(oracle.case, verdicts)
        elif listed:
            show_briefly(oracle.case, listed)
    show_counts(len(names), counts)
    return all(group != UNEXPLAINED for group, _ in counts)


def inject(found: Iterable[Trial], options: argparse.Namespace) -> bool:
    """Whether the judge vouches for no corrupted answer."""
    counts: Counter[tuple[str, str]] = Counter()
    for trial in found:
        for each in injected(trial):
            counts[each.corruption, each.outcome] += 1
            if each.outcome == MISSED or options.show == each.outcome:
                print(f"\n{each.outcome}: {each.corruption} ({each.verdict.kind})", end="")
                show_briefly(trial.oracle.case, [each.verdict])
    show_injected(counts)
    return all(outcome != MISSED for _, outcome in counts)


def main() -> int:
    options = read_options()
    with RProcess(options.cache) as r:
        found = (trial for case in chosen_cases(options) for trial in trials(r, case))
        return int(not (inject if options.inject else compare)(found, options))


if __name__ == "__main__":
    sys.exit(main())
