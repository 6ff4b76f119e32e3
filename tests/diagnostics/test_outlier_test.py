import numpy as np
import pytest
from recorded import records
from recorded.resampling import DATA, EACH_GLM, glm_for

from linmod import LinmodError, lm, outlier_test, rstudent, tidy


def assert_as_car(found, wanted):
    assert found.table.index.tolist() == wanted["rows"]
    records.assert_close(found.table, wanted["values"], rtol=1e-6)
    assert repr(found) == wanted["printed"]


FROM_ONE = DATA.set_axis(DATA.index + 1)


@pytest.mark.parametrize(**EACH_GLM)
def test_a_glm_as_car(case):
    assert_as_car(outlier_test(glm_for(case, FROM_ONE)), case["outliers"])


@pytest.mark.parametrize("case", records.load("resampling", "outliers"))
def test_a_linear_model_as_car(case):
    fit = lm("wild ~ x", FROM_ONE, weights="w")
    assert_as_car(fit.outlier_test(**case["options"]), case["answer"])


def test_rows_that_take_no_part_are_not_counted():
    data = DATA.assign(w=DATA.w.where(DATA.index != 5, 0), x=DATA.x.where(DATA.index != 6))
    found = outlier_test(lm("wild ~ x", data, weights="w", na_action="exclude"))
    clean = outlier_test(lm("wild ~ x", DATA.drop([5, 6]), weights="w"))
    records.assert_close(tidy(found), tidy(clean), rtol=1e-9)


def test_dask():
    parts = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=3)
    found, wanted = (outlier_test(lm("wild ~ x", x), cutoff=np.inf) for x in (parts, DATA))
    records.assert_close(tidy(found), tidy(wanted), rtol=1e-9)


def test_the_only_row_off_a_line_is_the_outlier():
    fit = lm("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [1, 2, 9, 4, 5]})
    assert not abs(rstudent(fit)[2]) < 1e6
    assert outlier_test(fit).table.index.tolist() == [2]


def test_refusals():
    for fit in (lm("y ~ x", DATA[:3]), lm("I(2 * x) ~ x", DATA)):
        with pytest.raises(LinmodError, match="two residual degrees"):
            outlier_test(fit)
    for option in ("cutoff", "n_max"):
        with pytest.raises(LinmodError, match=option):
            outlier_test(lm("y ~ x", DATA), **{option: 0})
