"""aov, several responses and levene_test against tests/recorded/experiments.R."""

import pytest
from recorded import records

import linmod


def run(case):
    names = {name: getattr(linmod, name) for name in linmod.__all__}
    return eval(case["python"], names | {"d": linmod.datasets.load(case["data"])})


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize("case", records.load("experiments", "text"), ids=lambda x: x["python"])
def test_prints_what_r_prints(case):
    assert lines(repr(run(case))) == lines(case["answer"])


@pytest.mark.parametrize("case", records.load("experiments", "numbers"), ids=lambda x: x["python"])
def test_gives_the_numbers_of_r(case):
    records.assert_table(run(case).select_dtypes("number"), case["answer"], rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("case", records.load("experiments", "letters"), ids=lambda x: x["spec"])
def test_gives_the_letters_of_r(case):
    fit = linmod.aov("Y ~ N * V + Error(B/V)", linmod.datasets.load("oats"))
    letters = fit.emmeans(case["spec"]).cld().table[".group"].tolist()
    assert letters == [group.replace(" ", "") for group in case["answer"]]
