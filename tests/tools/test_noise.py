"""What passes as rounding, on answers made by hand."""

import numpy as np
import pytest

from tools.differential.answers import Answer, Table
from tools.differential.groups import NOISE, UNCHECKED
from tools.differential.noise import noise_finding
from tools.differential.printed import text_finding

FACTS = {"df": [5], "exactness": [0.1], "size": [1.0], "saturated": [0], "separated": [0]}


def answer(value, label="a"):
    return Answer(tables={"values": Table([label], ["b"], np.array([[value]]), 1)})


def group_of(ours, *runs):
    found = noise_finding("vcov", ours, list(runs), FACTS, list)
    return found and found.group


@pytest.mark.parametrize(
    ("ours", "runs", "group"),
    [
        (1 + 5e-8, [1, 1 + 1e-8], NOISE),
        (1 + 5e-7, [1, 1 + 1e-8], None),
        (1.05, [1, 1.01], UNCHECKED),
        (1e9, [1e-17, -1e-17], None),
        (np.nan, [1e-17, -1e-17], None),
        (np.nan, [1, np.nan], UNCHECKED),
    ],
)
def test_a_number(ours, runs, group):
    assert group_of(answer(ours), *map(answer, runs)) == group


def test_a_statistic_that_is_zero_is_still_bounded():
    runs = [answer(1e-17), answer(-2e-17)]
    assert noise_finding("dfbetas", answer(0.5), runs, FACTS, list) is None


def test_another_choice_of_labels_must_bring_its_numbers():
    runs = answer(1.0), answer(2.0, "other")
    assert group_of(answer(2.0, "other"), *runs) == NOISE
    assert group_of(answer(1e9, "other"), *runs) is None


def test_an_error_of_r_that_comes_and_goes_excuses_no_number():
    runs = Answer(error="singular"), answer(2.0)
    assert group_of(answer(2.0), *runs) == NOISE
    assert group_of(answer(1e9), *runs) is None


@pytest.mark.parametrize(
    ("ours", "group"),
    [
        (["Median", "x 2.0e-17 1.5"], NOISE),
        (["Median", "x 1.0e+09 1.5"], None),
        (["Median", "x 2.0e-17 1.6"], None),
        (["Middle", "x 2.0e-17 1.5"], None),
        (["Median", "y 2.0e-17 1.5"], UNCHECKED),
    ],
)
def test_a_line_that_varies_in_r(ours, group):
    texts = [["Median", "x 1.0e-17 1.5"], ["Median", "x -3.0e-17 1.5"]]
    found = text_finding(ours, texts, list)
    assert (found and found.group) == group
