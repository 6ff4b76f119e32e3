"""What the tool prints."""

from collections import Counter

import pandas as pd

from tools.differential.answers import Answer
from tools.differential.case import Case
from tools.differential.compare import difference
from tools.differential.groups import AGREE, GROUPS
from tools.differential.inject import CORRUPTIONS, OUTCOMES
from tools.differential.judge import Verdict

_BRIEF_LINES = 9


def show_briefly(case: Case, verdicts: list[Verdict]) -> None:
    print(f"\n== case {case.name}, {len(case.data)} rows: {case.python_call()}")
    for verdict in verdicts:
        print(f"-- {verdict.check.verb}: {verdict.check.python}")
        for _, kind in verdict.truth.notes:
            print(f"   (R is corrected for this: {kind})")
        for line in difference(verdict.ours, verdict.truth).splitlines()[:_BRIEF_LINES]:
            print(f"   {line[:200]}", flush=True)


def show_in_full(case: Case, verdicts: list[Verdict]) -> None:
    for name, value in case.scope().items():
        print(f"{name} =\n{value.to_string(max_rows=100) if hasattr(value, 'axes') else value}\n")
    print(case.data.dtypes.to_string())
    for verdict in verdicts:
        print(f"\n== {verdict.check.verb}: {verdict.group} ({verdict.kind})")
        print(f"-- R: {verdict.check.r}\n{_shown(verdict.truth)}")
        print(f"-- linmod: {verdict.check.python}")
        if verdict.group != AGREE or verdict.ours.error:
            print(f"{_shown(verdict.ours)}\n{difference(verdict.ours, verdict.truth)}")


def show_counts(cases: int, counts: Counter[tuple[str, str]]) -> None:
    print(f"\n{cases} cases, {counts.total()} comparisons")
    for group in GROUPS:
        kinds = [(kind, count) for (each, kind), count in counts.most_common() if each == group]
        print(f"{sum(count for _, count in kinds):7} {group}")
        for kind, count in kinds:
            print(f"{count:13} {kind}")


def show_injected(counts: Counter[tuple[str, str]]) -> None:
    """`counts` are by corruption and outcome."""
    rows = [[counts[name, outcome] for outcome in OUTCOMES] for name in CORRUPTIONS]
    table = pd.DataFrame(rows, list(CORRUPTIONS), list(OUTCOMES))
    table.loc["all"] = table.sum()
    print(f"\n{table.to_string()}")


def _shown(answer: Answer) -> str:
    tables = (
        pd.DataFrame(table.values, table.rows or None, table.columns or None).to_string(
            max_rows=100, float_format="{:.10g}".format
        )
        for table in answer.tables.values()
    )
    return answer.error or "\n".join(answer.text or tables)
