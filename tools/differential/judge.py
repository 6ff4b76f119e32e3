"""Give each of linmod's answers a verdict.

An answer that is not R's must be the true one: R's after the corrections of `corrected.R`, up to
R's own rounding. A refusal must have a cause. What cannot be held to either is unchecked.
"""

from dataclasses import replace
from typing import NamedTuple

from tools.differential.answers import Answer
from tools.differential.case import Case, Check
from tools.differential.compare import SLACK, difference
from tools.differential.deliberate import with_blanks, with_separation_note, with_solved_limits
from tools.differential.groups import AGREE, DELIBERATE, NOISE, UNCHECKED, UNEXPLAINED, Finding
from tools.differential.noise import noise_finding
from tools.differential.oracle import Oracle
from tools.differential.r_faults import (
    with_short_names,
    with_whole_names,
    without_attributes,
    without_truth,
)
from tools.differential.refusals import due_refusal

# Most noise shows within two runs. The later rounds are for ties that seldom flip.
_ROUNDS = (range(2), range(2, 8), range(8, 32))
# A number may be `SLACK` times as far out as R's, so its print is that of a shake so much harder.
_HARDER = range(32, 48)
_WALD = ("summary", "vcov", "tidy", "predict errors")


class Verdict(NamedTuple):
    check: Check
    ours: Answer
    # The answer that `ours` was held to.
    truth: Answer
    group: str
    kind: str
    way_out: Case | None = None


def judge(oracle: Oracle, answers: dict[str, Answer]) -> list[Verdict]:
    case = oracle.case
    checks = [check for check in case.all_checks() if check.verb in answers]
    oracle.correct([each for each in checks if _in_doubt(oracle, each, answers[each.verb])])
    verdicts = [_first_look(oracle, check, answers[check.verb]) for check in checks]
    for seeds in _ROUNDS[: 2 if len(case.data) > 10_000 else None]:
        oracle.jitter([each.check for each in verdicts if each.group == UNEXPLAINED], seeds)
        verdicts = [_second_look(oracle, each, seeds.stop) for each in verdicts]
    return [_last_look(oracle, each) for each in verdicts]


def _in_doubt(oracle: Oracle, check: Check, ours: Answer) -> bool:
    """On new rows or under separation, R's answer may be one that linmod promises not to give."""
    promised = check.on_new_rows or (oracle.case.family and check.verb in _WALD)
    return bool(difference(ours, oracle.plain[check.verb]) or (promised and not ours.error))


def _first_look(oracle: Oracle, check: Check, ours: Answer) -> Verdict:
    plain = oracle.plain[check.verb]
    truth = plain
    if _in_doubt(oracle, check, ours):
        truth = _finished(oracle, check, ours, oracle.corrected[check.verb])
    if not difference(truth, plain):
        truth = replace(truth, notes=[])
    if not (ours.error and not plain.error) and not difference(ours, truth):
        same = Finding(AGREE, "both refuse" if ours.error else "same numbers and text")
        return Verdict(check, ours, truth, *_credited(truth, same))
    if ours.error and not ours.crashed and (refusal := due_refusal(oracle.case, check, truth)):
        return Verdict(check, ours, truth, DELIBERATE, refusal.kind, refusal.way_out)
    return Verdict(check, ours, truth, UNEXPLAINED, check.verb)


def _second_look(oracle: Oracle, verdict: Verdict, count: int) -> Verdict:
    check, ours, truth = verdict[:3]
    if verdict.group != UNEXPLAINED or ours.crashed:
        return verdict
    shaken = oracle.jittered[check.verb]
    runs = [truth, *(_finished(oracle, check, ours, shaken[seed]) for seed in range(count))]

    def reprint() -> list[str]:
        return with_separation_note(without_attributes(oracle.reprint(check, ours))).text

    def harder() -> list[list[str]]:
        if count < _HARDER.start:
            return []
        oracle.jitter([check], _HARDER, SLACK)
        return [_finished(oracle, check, ours, shaken[seed]).text for seed in _HARDER]

    found = noise_finding(check.verb, ours, runs, oracle.facts, reprint, harder)
    return Verdict(check, ours, truth, *_credited(truth, found)) if found else verdict


def _last_look(oracle: Oracle, verdict: Verdict) -> Verdict:
    if verdict.group != UNEXPLAINED or verdict.ours.crashed:
        return verdict
    kind = without_truth(oracle.case, *verdict[:3], oracle.facts)
    return verdict._replace(group=UNCHECKED, kind=kind) if kind else verdict


def _finished(oracle: Oracle, check: Check, ours: Answer, corrected: Answer) -> Answer:
    """An answer of corrected R, after the corrections that are made in Python."""
    truth = with_blanks(check, ours, without_attributes(corrected), oracle.facts)
    truth = with_solved_limits(check, ours, with_separation_note(truth))
    return with_short_names(check, ours, with_whole_names(ours, truth, oracle.facts), oracle.facts)


def _credited(truth: Answer, found: Finding) -> Finding:
    """Any doubt names the verdict. Otherwise a correction does, if one changed R's answer."""
    notes = sorted((Finding(*note) for note in truth.notes), key=lambda note: note.group == NOISE)
    doubts = [each for each in (found, *notes) if each.group == UNCHECKED]
    return (doubts or notes or [found])[0]
