"""Put a case through both sides, and then each way out that linmod's refusals offer."""

from collections.abc import Iterator
from typing import NamedTuple

from tools.differential.answers import Answer, from_linmod
from tools.differential.case import Case
from tools.differential.groups import SKIPPED, UNEXPLAINED
from tools.differential.judge import Verdict, judge
from tools.differential.oracle import Oracle
from tools.differential.r_process import RFailed, RProcess

# Past this many rows × columns², R takes minutes over one case.
_PATIENCE = 1e10


class Trial(NamedTuple):
    oracle: Oracle
    verdicts: list[Verdict]


def trials(r: RProcess, case: Case, escaped: tuple[str, ...] = ()) -> Iterator[Trial]:
    """`escaped` are the kinds of refusal that this case is the way out of."""
    oracle, ours = Oracle(r, case), from_linmod(case)
    if _is_too_slow(case, ours["lm"]):
        yield _not_run(oracle, ours["lm"], "too slow in R")
        return
    try:
        judged = judge(oracle, ours)
    except RFailed:
        print(f"\n== case {case.name}: R crashed or timed out", flush=True)
        yield _not_run(oracle, ours["lm"], "R crashed or timed out")
        return
    verdicts = [
        each._replace(group=UNEXPLAINED, kind="a way out that is refused too", way_out=None)
        if each.kind in escaped
        else each
        for each in judged
    ]
    yield Trial(oracle, verdicts)
    for each in verdicts:
        if each.way_out:
            yield from trials(r, each.way_out, (*escaped, each.kind))


def _not_run(oracle: Oracle, fit: Answer, why: str) -> Trial:
    return Trial(oracle, [Verdict(oracle.case.all_checks()[0], fit, fit, SKIPPED, why)])


def _is_too_slow(case: Case, fit: Answer) -> bool:
    width = max((table.height for table in fit.tables.values()), default=0)
    return len(case.data) * width**2 > _PATIENCE
