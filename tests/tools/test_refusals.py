"""Near misses of the causes for refusal, which must excuse nothing."""

import pytest

from tests.tools.examples import DATA, case
from tools.differential.answers import Answer
from tools.differential.refusals import due_refusal


def is_due(example, **evidence):
    return due_refusal(example, example.all_checks()[0], Answer(evidence=evidence)) is not None


@pytest.mark.parametrize(
    ("subset", "index", "due"),
    [
        ("-c(1, 2)", range(8), True),
        ("7:2", range(8), True),
        ("8:2", range(8), False),
        ("1:5", range(8), False),
        ("-(1:3)", range(8), False),
        ("-1", range(1, 9), False),
        ("-1", range(10, 18), False),
        ("-1", list("abcdefgh"), False),
        ("x > 1", range(8), False),
    ],
)
def test_row_numbers(subset, index, due):
    assert is_due(case("y ~ x", data=DATA.set_axis(index), subset=subset)) == due


@pytest.mark.parametrize(
    ("values", "due"),
    [
        (["high", "HIGH"], True),
        (["low", "low."], True),
        (["high", "HIGHER"], False),
        (["AA", "Aa", "aa"], False),
        (list("123456"), True),
        (list("123456") * 2, False),
        (list("12345"), False),
        (["30,5", "7"], True),
    ],
)
def test_text(values, due):
    assert is_due(case("y ~ g"), text={"g": values}, with_factors=["y ~ factor(g)"]) == due
