"""Empty and extreme input, which the recorded answers do not cover."""

import sys

import pandas as pd
import pytest

from linmod.report import CoefficientTable, Role
from linmod.report.collation import sort_key
from linmod.report.layout import matrix, named_vector
from linmod.report.numbers import format_number, format_numbers, format_p_values
from linmod.report.rounding import signif, zapsmall


def test_empty_vectors():
    assert format_numbers([]) == format_p_values([], 3) == zapsmall([], 3) == []
    assert named_vector([], []) == "named character(0)"


def test_empty_tables():
    assert matrix([], [], []) == "<0 x 0 matrix>"
    assert matrix([], ["a", "b"], [[], []]) == "     a b"
    assert matrix(["a", "b"], [], []) == " \na\nb"
    table = pd.DataFrame(columns=["Estimate", "Std. Error", "t value", "Pr(>|t|)"])
    roles = Role.ESTIMATE, Role.STANDARD_ERROR, Role.STATISTIC, Role.P_VALUE
    text = CoefficientTable.of(table.astype(float), roles).text()
    assert text == "     " + " ".join(table.columns)


def test_the_ends_of_the_range_of_doubles():
    assert format_number(sys.float_info.max, 4) == "1.798e+308"
    assert format_number(5e-324, 3) == "4.94e-324"
    assert signif([1.2345e-310], 2)[0] == 1.2e-310
    assert zapsmall([1.25e-310, 0], 3) == [1.25e-310, 0]


def test_distinct_texts_never_tie():
    texts = ["", "\0", "a", "a\0", "a\u200b", "é", "e\u0301", "\u0301", "\ue000", "İ", "\ud800"]
    assert len(set(map(sort_key, texts))) == len(texts)


def test_a_combining_accent_sorts_like_the_accented_letter():
    assert sorted(["f", "ez", "e\u0301a", "ea"], key=sort_key) == ["ea", "e\u0301a", "ez", "f"]


def test_a_tie_past_22_decimals_falls_as_in_r():
    zapped = zapsmall([5.003048129310723e-19, 2.3592487696548186e-18], 5)
    assert format_numbers(zapped, 5)[1] == "2.3593e-18"


@pytest.mark.parametrize(
    ("value", "text"), [(4.66495e-21, "4.665e-21"), (5.94895e-22, "5.949e-22"), (1e-21, "1e-21")]
)
def test_a_written_five_in_a_tiny_number_goes_as_in_r(value, text):
    assert format_number(value, 5) == text
