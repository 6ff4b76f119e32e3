"""Formats, layouts and sort order, against the answers that recorded/text.R took from R."""

import math
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from recorded import records

from linmod.report import layout, numbers, printers, rounding
from linmod.report.collation import sort_key
from linmod.report.tables import NumberTable, Role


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
        ("signif", rounding.signif),
        ("round", rounding.round_decimals),
        ("zapsmall", rounding.zapsmall),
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
        assert NumberTable.of(frame(case), digits=case["digits"]).text() == case["answer"]


def printed(kind, case, roles, digits):
    table = kind.of(frame(case), roles, digits)
    return replace(table, as_nan=shaped(case, case["values"]) == "NaN").text()


def test_coefficient_table():
    roles = Role.ESTIMATE, Role.STANDARD_ERROR, Role.STATISTIC, Role.P_VALUE
    for case in recorded("printCoefmat"):
        assert printed(printers.CoefficientTable, case, roles, case["digits"]) == case["answer"]


def test_anova_table():
    known = {"Df": Role.DF, "Res.Df": Role.RESIDUAL_DF, "F": Role.STATISTIC}
    known |= {"F value": Role.STATISTIC, "Pr(>F)": Role.P_VALUE, "Pr(>Chi)": Role.P_VALUE}
    known |= {"Cp": Role.STATISTIC}
    for case in recorded("anova"):
        roles = [known.get(name, Role.NUMBER) for name in case["columns"]]
        assert printed(printers.TestTable, case, roles, 5) == case["answer"]


def test_correlation_triangle():
    for case in recorded("correlation"):
        assert printers.Correlations.of(frame(case)).text() == case["answer"]


@pytest.mark.parametrize("case", recorded("sort"), ids=lambda case: case["alphabet"])
def test_sort_order(case):
    texts = case["answer"]
    assert sorted(random.Random(1).sample(texts, len(texts)), key=sort_key) == texts
