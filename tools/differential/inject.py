"""Corrupt linmod's answers, to see that the judge vouches for none of them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from tools.differential.answers import Answer, Floats, Table
from tools.differential.compare import difference, scales
from tools.differential.groups import AGREE, SKIPPED, UNCHECKED, UNEXPLAINED
from tools.differential.judge import Verdict, judge
from tools.differential.printed import NUMBER
from tools.differential.trials import Trial

OUTCOMES = CAUGHT, STILL_UNCHECKED, NOW_UNCHECKED, MISSED = (
    "caught",
    "still unchecked",
    "now unchecked",
    "missed",
)
# From a verdict, a wrong answer; or None, if the answer has nothing of the kind to corrupt.
Corruption = Callable[[Verdict, Random], Answer | None]


class Injection(NamedTuple):
    corruption: str
    verdict: Verdict
    # The group of the answer before it was corrupted.
    before: str

    @property
    def outcome(self) -> str:
        if self.verdict.group == UNCHECKED:
            return STILL_UNCHECKED if self.before == UNCHECKED else NOW_UNCHECKED
        return CAUGHT if self.verdict.group == UNEXPLAINED else MISSED


def injected(trial: Trial) -> Iterator[Injection]:
    """The verdicts on corrupted answers."""
    oracle, random = trial.oracle, Random(trial.oracle.case.python_call())
    targets = _targets(trial.verdicts, random)
    before = {each.check.verb: each.group for each in targets}
    for name, corrupt in CORRUPTIONS.items():
        wrong = {each.check.verb: corrupt(each, random) for each in targets}
        # A refusal where R fails too, for one, is no longer a difference from R.
        wrong = {k: v for k, v in wrong.items() if v and difference(v, oracle.plain[k])}
        for verdict in judge(oracle, wrong):
            yield Injection(name, verdict, before[verdict.check.verb])


def _targets(verdicts: list[Verdict], random: Random) -> list[Verdict]:
    """Every answer that needed an excuse, and one that did not: each costs R 32 more runs."""
    agreed = [each for each in verdicts if each.group == AGREE]
    excused = [each for each in verdicts if each.group not in (AGREE, SKIPPED, UNEXPLAINED)]
    return excused + random.sample(agreed, min(1, len(agreed)))


def _in_one_cell(change: Callable[[Floats], Floats]) -> Corruption:
    """`change` gives a wrong value for every cell, and one of them is taken."""

    def corrupt(verdict: Verdict, random: Random) -> Answer | None:
        tables = [item for item in verdict.ours.tables.items() if item[1].values.size]
        if not tables:
            return None
        key, table = random.choice(tables)
        changed = change(table.values)
        cells = np.argwhere(~np.isclose(changed, table.values, 1e-6, 1e-290, equal_nan=True))
        if not len(cells):
            return None
        cell, values = tuple(cells[random.randrange(len(cells))]), table.values.copy()
        values[cell] = changed[cell]
        return _with_table(verdict.ours, key, table._replace(values=values))

    return corrupt


def _far_off(values: Floats) -> Floats:
    return np.full(values.shape, 1e9 * max(1, scales(values).max()))


def _label(verdict: Verdict, random: Random) -> Answer | None:
    """Only where R has labels too."""
    for key, want in verdict.truth.tables.items():
        got = verdict.ours.tables.get(key)
        for axis in random.sample(["rows", "columns"], 2):
            if got and got.values.size and getattr(want, axis):
                labels = list(getattr(got, axis))
                labels[random.randrange(len(labels))] += "?"
                return _with_table(verdict.ours, key, got._replace(**{axis: labels}))
    return None


def _in_print(pattern: re.Pattern[str], wrong: str) -> Corruption:
    def corrupt(verdict: Verdict, random: Random) -> Answer | None:
        text = list(verdict.ours.text)
        found = [(at, each) for at, line in enumerate(text) for each in pattern.finditer(line)]
        if not found:
            return None
        at, match = random.choice(found)
        text[at] = text[at][: match.start()] + wrong + text[at][match.end() :]
        return replace(verdict.ours, text=text)

    return corrupt


def _refusal(verdict: Verdict, random: Random) -> Answer | None:
    return None if verdict.ours.error else Answer(error="DataError: for no reason.")


def _no_refusal(verdict: Verdict, random: Random) -> Answer | None:
    made_up = Answer(tables={"values": Table(["0"], ["0"], np.array([[1e9]]), 1)})
    return made_up if verdict.ours.error else None


def _crash(verdict: Verdict, random: Random) -> Answer | None:
    return replace(verdict.ours, crashed=True) if verdict.ours.error else None


def _with_table(answer: Answer, key: str, table: Table) -> Answer:
    return replace(answer, tables=answer.tables | {key: table})


CORRUPTIONS: dict[str, Corruption] = {
    "a number 1e9 times too large": _in_one_cell(_far_off),
    "a number off by 0.1%": _in_one_cell(lambda values: values + 1e-3 * scales(values)),
    "NaN for a number": _in_one_cell(lambda values: np.full(values.shape, np.nan)),
    "a wrong label": _label,
    "a wrong number in print": _in_print(NUMBER, "9.9e+99"),
    "a wrong word in print": _in_print(re.compile(r"[A-Za-z]{2,}"), "wrong"),
    "a refusal for an answer": _refusal,
    "an answer for a refusal": _no_refusal,
    "a crash for a refusal": _crash,
}
