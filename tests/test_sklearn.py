"""FormulaRegressor among scikit-learn's own tools."""

import numpy as np
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from linmod import LinmodError, cross_validate, glm, lm
from linmod.sklearn import FormulaRegressor


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@parametrize_with_checks([FormulaRegressor()])
def test_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_checks_the_names_of_columns():
    check_dataframe_column_names_consistency("FormulaRegressor", FormulaRegressor())


@pytest.mark.parametrize("container", [lambda d: d.set_axis(d.index[::-1]), pl.from_pandas])
def test_is_the_fit_of_lm_with_rows_paired_by_position(d, container):
    x = container(d[["x", "g", "y"]])
    model = FormulaRegressor("~ poly(x, k) + g + y", env={"k": 2}).fit(x, d["z"], d["w"])
    want = lm("z ~ poly(x, 2) + g + y", d, weights="w")
    np.testing.assert_allclose(model.coef_, want.coefficients)
    np.testing.assert_allclose(model.predict(x), want.fitted_values)


def test_held_out_predictions_are_those_of_cross_validate(d):
    model = FormulaRegressor("~ ns(x, 3) + g", family="poisson")
    found = cross_val_predict(model, d[["x", "g"]], d["i"], cv=PredefinedSplit(d.index % 4))
    want = cross_validate(glm("i ~ ns(x, 3) + g", d, family="poisson"), folds=d.index % 4)
    np.testing.assert_allclose(found, want.predictions)


def test_a_search_over_a_pipeline_in_several_processes(d):
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), FormulaRegressor())
    grid = {"formularegressor__formula": ["~ m", "~ x + z"]}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, n_jobs=2)
    search.fit(d[["x", "z", "m"]], d["y"])
    np.testing.assert_allclose(search.predict(d[["x", "z", "m"]]), lm("y ~ x + z", d).fitted_values)


def test_a_response_in_the_formula_is_refused(d):
    with pytest.raises(LinmodError, match="only the right side"):
        FormulaRegressor("y ~ x").fit(d, d["y"])
