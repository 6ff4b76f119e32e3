"""Cross-validation gives what refitting to each training set gives."""

import numpy as np
import pandas as pd
import pytest

from linmod import DataError, LinmodError, cross_validate, glm, lm

pytestmark = pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")


def refitted(fit, data, folds):
    return pd.concat(
        fit.update(data=data[folds != name]).predict(data[folds == name], type="response")
        for name in np.unique(folds)
    ).sort_index()


@pytest.mark.parametrize("count", [4, None])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x * g + offset(z)", {"weights": "w0"}),
        ("log(y) ~ poly(x, 3) * h + scale(z)", {}),
        ("y ~ x + z + I(x - z) + factor(i > 4)", {"offset": "w"}),
        ("y ~ 0 + poly(x, 2)", {}),
        ("y ~ scale(x):g", {}),
        ("y ~ ns(x, 3) + bs(z, 4)", {"weights": "w"}),
        ("y ~ I(x > median(x)) + I((z - mean(z))^2)", {}),
        ("y ~ cut(x, c(0, quantile(x, 0.4), 10))", {}),
        ("l ~ ns(x, 2) + g", {"family": "binomial"}),
        ("cbind(i, 9 - i) ~ z", {"family": "binomial", "link": "probit"}),
    ],
)
def test_held_out_rows_do_not_shape_the_model(d, formula, options, count):
    fit = (glm if "family" in options else lm)(formula, d, **options)
    data = d.assign(fold=d.index % (count or len(d)))
    found = cross_validate(fit.update(data=data), folds=count and "fold")
    np.testing.assert_allclose(found.predictions, refitted(fit, d, data["fold"]), rtol=1e-8)


@pytest.mark.parametrize("formula", ["y ~ m + k", "y ~ ns(m, 2) + k"])
def test_rows_that_the_fit_left_out_and_variables_from_the_scope(d, formula):
    k, folds = d["z"].to_numpy(), np.resize(list("abc"), len(d))
    fit = lm(formula, d, subset="x > 2", weights=d["w"], offset=d["x"].to_numpy())
    used = d.assign(k=k, folds=folds).loc[fit.residuals.index]
    clean = lm(formula, used, weights="w", offset="x")
    want = refitted(clean, used, used["folds"])
    found = cross_validate(fit, folds=folds)
    pd.testing.assert_series_equal(found.predictions, want)
    assert found.mse == pytest.approx(np.average((used["y"] - want) ** 2, weights=used["w"]))


def test_fits_share_their_folds(d):
    line, plane = lm("y ~ x", d), lm("y ~ x + z", d)
    both = cross_validate(line, plane, folds=6, seed=1)
    assert both.folds.value_counts().tolist() == [8] * 6
    assert both.mse["line"] == pytest.approx(cross_validate(line, folds=6, seed=1).mse)
    assert both.mse["line"] != cross_validate(line, folds=6, seed=2).mse
    by_fold = (both.predictions.sub(d["y"], axis=0) ** 2).groupby(both.folds).mean()
    np.testing.assert_allclose(both.se, by_fold.sem())
    gap = by_fold["line"] - by_fold["plane"]
    np.testing.assert_allclose(both.table.iloc[:, 2:], [[gap.mean(), gap.sem()], [0, 0]])
    assert list(cross_validate({"A": line, "B": plane}).mse.index) == ["A", "B"]
    with pytest.raises(LinmodError, match="numbers of rows"):
        cross_validate([line, lm("y ~ m", d)])


def test_many_rows_in_cells_and_blocks():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(300_000, 2)), columns=["x", "y"])
    data["g"], folds = random.integers(0, 20, len(data)), random.integers(0, 3, len(data))
    fit = lm("y ~ x + factor(g)", data)
    found = cross_validate(fit, folds=folds)
    np.testing.assert_allclose(found.predictions, refitted(fit, data, folds), atol=1e-10)
    with pytest.raises(LinmodError, match=r"limit is 10,000. Use folds=10"):
        cross_validate(fit.update("~ ns(x, 3)"))


@pytest.mark.parametrize("folds", [None, 4])
@pytest.mark.parametrize(
    "formula", ["y ~ x + lone", "y ~ ns(x, 2) + factor(lone)", "y ~ cut(x, 3)"]
)
def test_a_row_that_the_others_cannot_predict_is_an_error(d, formula, folds):
    with pytest.raises(DataError, match=r"Cannot predict (row|fold) \d"):
        cross_validate(lm(formula, d), folds=folds, seed=1)


@pytest.mark.parametrize("folds", [1, 49, 2.5, True, "m", "nothing", "x + z", np.ones(48)])
def test_bad_folds(d, folds):
    with pytest.raises(LinmodError, match="folds"):
        cross_validate(lm("y ~ x", d), folds=folds)


def test_leaves_out_the_rows_of_a_multiindex(d):
    found = cross_validate(lm("y ~ x", d.set_index(["g", "o"])))
    assert found.mse == cross_validate(lm("y ~ x", d)).mse
    assert found.folds.tolist() == found.folds.index.tolist()


@pytest.mark.parametrize(
    "options", [{"folds": np.nan}, {"folds": np.inf}, {"folds": np.float32(2.5)}, {"seed": -1}]
)
def test_a_bad_count_or_seed_is_named(d, options):
    with pytest.raises(LinmodError, match=f"{next(iter(options))} must be a whole number"):
        cross_validate(lm("y ~ x", d), **{"folds": 3, **options})
