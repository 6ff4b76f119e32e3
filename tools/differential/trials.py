"""Put a case through both sides, and then each way out that linmod's refusals offer."""

from collections.abc import Iterator
from typing import NamedTuple

from tools.differential.answers import Answer, from_linmod
from tools.differential.case import Case
from tools.differential.groups import SKIPPED, UNEXPLAINED
from tools.differential.judge import Verdict, judge
from tools.differential.oracle import Oracle
from tools.differential.r_process import RProcess

# Past this many rows × columns², R takes minutes over one case.
_PATIENCE = 1e10


class Trial(NamedTuple):
    oracle: Oracle
    verdicts: list[Verdict]


def trials(r: RProcess, case: Case, escaped: tuple[str, ...] = ()) -> Iterator[Trial]:
    """`escaped` are the kinds of refusal that this case is the way out of."""
    oracle, ours = Oracle(r, case), from_linmod(case)
    if _is_too_slow(case, ours["lm"]):
        skipped = Verdict(case.all_checks()[0], ours["lm"], ours["lm"], SKIPPED, "too slow in R")
        yield Trial(oracle, [skipped])
        return
    verdicts = [
        each._replace(group=UNEXPLAINED, kind="a way out that is refused too", way_out=None)
        if each.kind in escaped
        else each
        for each in judge(oracle, ours)
    ]
    yield Trial(oracle, verdicts)
    for each in verdicts:
        if each.way_out:
            yield from trials(r, each.way_out, (*escaped, each.kind))


def _is_too_slow(case: Case, fit: Answer) -> bool:
    width = max((table.height for table in fit.tables.values()), default=0)
    return len(case.data) * width**2 > _PATIENCE
