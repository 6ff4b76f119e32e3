import pytest
import scipy.stats

from linmod import LinmodError, aov, datasets, levene_test, lm, tidy


@pytest.mark.parametrize("center", ["median", "mean"])
def test_a_fit_agrees_with_scipy(center):
    d = datasets.load("penguins").dropna()
    groups = [x for _, x in d.groupby(["species", "sex"], observed=True).body_mass_g]
    row = tidy(aov("body_mass_g ~ species + sex", d).levene_test(center=center)).iloc[0]
    assert row.tolist() == pytest.approx([*scipy.stats.levene(*groups, center=center), 5, 327])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: levene_test("mpg ~ cyl", d), r"factor\(cyl\)"),
        (lambda d: levene_test("mpg ~ 1", d), "groups"),
        (lambda d: levene_test(lm("mpg ~ factor(cyl)", d, weights="wt")), "no weights"),
        (lambda d: levene_test(lm("mpg ~ factor(cyl)", d), d), "own data"),
        (lambda d: levene_test("mpg ~ factor(cyl)", d.groupby("cyl").head(2)), "three rows"),
        (lambda d: levene_test("mpg ~ factor(cyl)", d, center="mode"), "center"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call(datasets.load("mtcars"))
