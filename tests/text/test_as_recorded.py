"""Formats, layouts and sort order, against the answers that recorded/text.R took from R."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from recorded import records

from linmod.text import coefficients, layout, numbers
from linmod.text.collation import sort_key


def recorded(topic):
    return records.load("text", topic)


def floats(texts):
    return [math.nan if text == "NA" else float(text) for text in texts]


def shaped(case, values):
    return np.reshape(values, (len(case["columns"]), -1)).T


def frame(case):
    return pd.DataFrame(shaped(case, floats(case["values"])), case["rows"], case["columns"])


def each(function):
    return lambda values, digits: [function(value, digits) for value in values]


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("format", numbers.format_numbers),
        ("deparse", each(numbers.format_number)),
        ("formatC", each(numbers.format_g)),
        ("format.pval", numbers.format_p_values),
    ],
)
def test_formats(name, function):
    for case in recorded(name):
        assert function(floats(case["values"]), case["digits"]) == case["answer"], case


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("signif", each(numbers.signif)),
        ("round", numbers.round_decimals),
        ("zapsmall", numbers.zapsmall),
    ],
)
def test_rounding(name, function):
    for case in recorded(name):
        found = function(floats(case["values"]), case["digits"])
        records.assert_close(found, floats(case["answer"]), rtol=1e-14, note=str(case))


def test_named_vector():
    for case in recorded("named_vector"):
        assert layout.named_vector(case["names"], case["cells"], gap=case["gap"]) == case["answer"]


def test_matrix():
    for case in recorded("matrix"):
        options = {"gap": case["gap"], "right": case["right"]}
        text = layout.matrix(case["rows"], case["columns"], case["cells"], **options)
        assert text == case["answer"]


def test_numeric_matrix():
    for case in recorded("numeric_matrix"):
        assert layout.numeric_matrix(frame(case), case["digits"]) == case["answer"]


def test_coefficient_table():
    for case in recorded("printCoefmat"):
        aliased = shaped(case, case["values"])[:, 0] == "NA"
        text = coefficients.coefficient_table(frame(case), digits=case["digits"], aliased=aliased)
        assert text == case["answer"]


def test_anova_table():
    for case in recorded("anova"):
        undefined = shaped(case, case["values"]) == "NaN"
        assert coefficients.anova_table(frame(case), undefined=undefined) == case["answer"]


def test_correlation_triangle():
    for case in recorded("correlation"):
        assert coefficients.correlation_triangle(frame(case)) == case["answer"]


@pytest.mark.parametrize("case", recorded("sort"), ids=lambda case: case["alphabet"])
def test_sort_order(case):
    texts = case["answer"]
    assert sorted(random.Random(1).sample(texts, len(texts)), key=sort_key) == texts
