"""statsmodels' transforms have formulaic's values, and all transforms keep what they learnt."""

import dask.dataframe as dd
import formulaic
import numpy as np
import pytest

from linmod import LinmodError, emmeans, lm, model_matrix, predict

PYTHON = [
    "center(x)",
    "standardize(x)",
    "standardize(x, ddof=1)",
    "Q('x')",
    "cr(x, df=4)",
    "cr(x, df=4, constraints='center')",
    "cr(x, knots=[3, 5])",
    "cc(x, df=4)",
    "cc(x, knots=[3, 5], lower_bound=0, upper_bound=12)",
    "C(i, Treatment(reference=3))",
    "C(h, Treatment('q'))",
    "C(h, levels=['q', 'p'])",
    *[f"C(i, {name})" for name in ("Treatment()", "Sum", "Helmert", "Poly", "Diff", "Diff()")],
    "C(i, Poly(scores=[1, 2, 3, 4, 5, 6, 7, 8, 10]))",
]
OTHERS = ["paste(g, h)", "reorder(g, y)", "poly(x, 3)[, 2]", "I(x - x[1])", "toupper(g)"]
WHOLE_COLUMN = ("df=", "reorder", "x[1]")


@pytest.mark.parametrize("term", PYTHON)
def test_the_columns_are_formulaics(d, term):
    wanted = formulaic.model_matrix(term, d)
    np.testing.assert_allclose(model_matrix(f"~ {term}", d), wanted, atol=1e-10)


@pytest.mark.parametrize("term", PYTHON + OTHERS)
def test_new_rows_get_the_fits_transform(d, term):
    fit = lm(f"y ~ 0 + {term}", d)
    for rows in ([5], [7, 3, 20]):
        new = d.drop(columns="y").iloc[rows]
        np.testing.assert_allclose(predict(fit, new), fit.fitted_values.iloc[rows])


@pytest.mark.parametrize("term", PYTHON + OTHERS)
def test_dask_is_exact_or_refused(d, term):
    parts = dd.from_pandas(d[["y", "x", "i", "g", "h"]].sort_values("g", ignore_index=True), 4)
    if any(word in term for word in WHOLE_COLUMN):
        with pytest.raises(LinmodError, match="Dask"):
            lm(f"y ~ {term}", parts)
    else:
        found, wanted = (lm(f"y ~ {term}", data).coefficients for data in (parts, d))
        assert list(found.index) == list(wanted.index)
        np.testing.assert_allclose(found, wanted, rtol=1e-9)


def test_a_number_that_is_no_level_counts_from_zero(d):
    assert lm("y ~ C(g, Treatment(-1))", d).coefficients.index[-1].endswith("low")
    coded = model_matrix("~ C(g, Sum(omit=0))", {"g": list("abc")})
    assert coded.iloc[:, 1:].to_numpy().tolist() == [[-1, -1], [1, 0], [0, 1]]
    with pytest.raises(LinmodError, match="Did you mean 'Mid'"):
        lm("y ~ C(g, Treatment('mid'))", d)
    with pytest.raises(LinmodError, match="position or a level"):
        lm("y ~ C(as.character(i), Treatment(2))", d)


def test_missing_values_pass_through(d):
    for term in ("center(m)", "standardize(m)", "cr(m, df=3)", "cc(m, df=3)"):
        found, wanted = (lm(f"y ~ {term}", data).coefficients for data in (d, d.dropna()))
        np.testing.assert_allclose(found, wanted)


def test_a_quoted_column_is_a_variable_like_any_other(d):
    named = d[["y", "g"]].set_axis(["my y", "my g"], axis=1)
    assert lm("Q('my y') ~ .", named).rank == 3
    means = emmeans(lm("Q('my y') ~ Q('my g')", named), "~ `my g`").table
    np.testing.assert_allclose(means["emmean"], emmeans(lm("y ~ g", d), "~ g").table["emmean"])


def test_means_of_a_reordered_factor(d):
    means = emmeans(lm("y ~ reorder(g, z)", d), "~ g").table
    np.testing.assert_allclose(sorted(means["emmean"]), sorted(d.groupby("g")["y"].mean()))


def test_a_column_of_a_matrix_for_new_rows(d):
    matrix = d[["x", "z"]].to_numpy()
    fit = lm("y ~ X[, 2]", d, env={"X": matrix})
    np.testing.assert_allclose(predict(fit, {"X": matrix[:3]}), fit.fitted_values[:3])
    with pytest.raises(LinmodError, match="plain column names"):
        predict(lm("y ~ d[, 2]", d), d)
