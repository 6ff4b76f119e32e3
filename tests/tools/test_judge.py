"""The differential tester excuses a right answer, and no wrong one."""

import signal
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tests.tools.examples import CASES, EXCUSES, PERFECT
from tests.tools.record import Replay, recorded, scripts_digest
from tools.differential import answers as answers_module
from tools.differential import trials as trials_module
from tools.differential.answers import Answer, from_linmod
from tools.differential.groups import DELIBERATE, NOISE, R_FAULT, SKIPPED, UNCHECKED, UNEXPLAINED
from tools.differential.inject import CAUGHT, CORRUPTIONS, MISSED, Injection, injected
from tools.differential.judge import judge
from tools.differential.r_process import RFailed
from tools.differential.trials import trials

VOUCHED = [name for group in (DELIBERATE, R_FAULT, NOISE) for name in EXCUSES[group]]
WAYS_OUT = [
    *("row numbers that may be labels", "words that differ only by case", "numbers as text"),
    *("integers as text", "a term that would change the rows", "anova refuses"),
    "a weighted fit's prediction interval",
]


def all_trials(name):
    return list(trials(Replay(name), CASES[name]))


def last_verdict(name):
    oracle, verdicts = all_trials(name)[0]
    return oracle, verdicts[-1]


def rejudged(oracle, verdict, answer):
    return judge(oracle, {verdict.check.verb: answer})[0].group


def with_cell(answer, key, cell, value):
    values = answer.tables[key].values.copy()
    values[cell] = value
    return replace(answer, tables=answer.tables | {key: answer.tables[key]._replace(values=values)})


def test_the_replies_are_those_of_the_present_scripts():
    assert recorded()["scripts"] == [scripts_digest()], "Run python -m tests.tools.record"


@pytest.mark.parametrize(("group", "name"), [(g, name) for g in EXCUSES for name in EXCUSES[g]])
def test_a_right_answer_gets_its_excuse(group, name):
    _, verdict = last_verdict(name)
    assert verdict.group == group
    assert verdict.kind.startswith(name.partition(" (")[0])
    assert all(each.group != UNEXPLAINED for trial in all_trials(name) for each in trial.verdicts)


@pytest.mark.parametrize("name", VOUCHED)
def test_every_number_of_an_excused_answer_counts(name):
    oracle, verdict = last_verdict(name)
    for key, table in verdict.ours.tables.items():
        for cell in np.ndindex(table.values.shape):
            wrong = with_cell(verdict.ours, key, cell, 1e9)
            assert rejudged(oracle, verdict, wrong) == UNEXPLAINED, (key, cell)


@pytest.mark.parametrize("name", VOUCHED)
@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_corrupted_answer_is_caught(name, corruption):
    oracle, verdict = last_verdict(name)
    wrong = CORRUPTIONS[corruption](verdict, Random(0))
    fails_in_r_too = wrong and wrong.error and oracle.plain[verdict.check.verb].error
    if wrong and (wrong.crashed or not fails_in_r_too):
        assert rejudged(oracle, verdict, wrong) == UNEXPLAINED


@pytest.mark.parametrize("call", ["mean", "scale"])
def test_r_own_prediction_is_wrong_where_it_forgets_the_fit(call):
    oracle, verdict = last_verdict(f"the fit's means ({call})")
    theirs = oracle.plain[verdict.check.verb].tables["values"].values
    assert rejudged(oracle, verdict, with_cell(verdict.ours, "values", ..., theirs)) == UNEXPLAINED


@pytest.mark.parametrize("name", ["perfect intervals", "perfect confint", "perfect vcov"])
@pytest.mark.parametrize("error", [1e9, 1e-6])
def test_a_perfect_fit_has_intervals_of_no_width(name, error):
    oracle, verdict = last_verdict(name)
    assert verdict.group != UNEXPLAINED
    values = verdict.ours.tables["values"].values
    for cell in np.ndindex(values.shape):
        wrong = with_cell(verdict.ours, "values", cell, values[cell] + error)
        assert rejudged(oracle, verdict, wrong) == UNEXPLAINED, cell


@pytest.mark.parametrize(
    ("key", "cell", "value"),
    [
        pytest.param("values", (1, 0), 0.3334, id="estimate"),
        pytest.param("values", (1, 1), 1e-9, id="standard error"),
        pytest.param("values", (1, 2), 2.0, id="t"),
        pytest.param("measures", (0, 0), 1e-9, id="sigma"),
        pytest.param("measures", (1, 0), 0.99, id="R squared"),
    ],
)
def test_a_perfect_fit_is_not_let_off_the_rest_of_its_summary(key, cell, value):
    oracle, verdict = last_verdict("perfect summary")
    assert rejudged(oracle, verdict, with_cell(verdict.ours, key, cell, value)) == UNEXPLAINED


@pytest.mark.parametrize("name", WAYS_OUT)
def test_a_refusal_is_not_judged_by_its_words(name):
    oracle, verdict = last_verdict(name)
    assert rejudged(oracle, verdict, Answer(error="DataError: in other words.")) == DELIBERATE
    # The same words are no excuse once the cause is gone.
    oracle, verdicts = all_trials(name)[1]
    cured = next(each for each in verdicts if each.check.verb == verdict.check.verb)
    assert rejudged(oracle, cured, verdict.ours) == UNEXPLAINED


@pytest.mark.parametrize("name", WAYS_OUT)
def test_a_way_out_must_give_r_answer(name, monkeypatch):
    def off_by_one(case):
        return {
            verb: with_cell(answer, "values", (-1, 0), answer.tables["values"].values[-1, 0] + 1)
            if answer.tables and case is not CASES[name]
            else answer
            for verb, answer in from_linmod(case).items()
        }

    monkeypatch.setattr(trials_module, "from_linmod", off_by_one)
    assert all_trials(name)[1].verdicts[-1].group == UNEXPLAINED


@pytest.mark.parametrize("name", [*EXCUSES[UNCHECKED], *PERFECT])
def test_what_cannot_be_checked_is_never_vouched_for(name):
    outcomes = [each.outcome for each in injected(all_trials(name)[0])]
    assert CAUGHT in outcomes
    assert MISSED not in outcomes


@pytest.mark.parametrize("group", [NOISE, DELIBERATE, R_FAULT])
def test_an_excused_corruption_counts_as_missed(group):
    _, verdict = last_verdict("contr.poly loses")
    assert Injection("any", verdict._replace(group=group), group).outcome == MISSED


def test_a_case_that_r_does_not_survive_is_not_run():
    class Crashing:
        def ask(self, task, **fields):
            raise RFailed

    ((_, verdicts),) = trials(Crashing(), CASES["profile limits"])
    assert [each.group for each in verdicts] == [SKIPPED]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer of processor time")
def test_an_answer_that_never_comes_is_a_crash(monkeypatch):
    monkeypatch.setattr(answers_module, "_SECONDS", 0.05)
    answer = answers_module._answer("[0 for _ in iter(int, 1) if False]", {})
    assert answer.crashed
    assert answer.error.startswith("TimeoutError")
