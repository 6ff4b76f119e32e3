"""feols against the answers that tests/recorded/absorbed.R took from fixest."""

import dask.dataframe as dd
import pandas as pd
import pytest
from recorded import records

from linmod import confint, feols, glance, nobs, predict, summary

FRAME = pd.DataFrame(records.load("absorbed", "data")[0]["columns"])
pytestmark = pytest.mark.filterwarnings("ignore:The clustered covariance was not positive")


def label(case):
    return " ".join([*case["model"].values(), *case.get("options", {}).values()])


@pytest.mark.parametrize("case", records.load("absorbed", "tests"), ids=label)
def test_tests_and_intervals(case):
    fit = feols(data=FRAME, **case["model"])
    found = summary(fit, **case["options"])
    records.assert_table(found.coefficients, case["table"], rtol=1e-6, atol=1e-12)
    records.assert_table(confint(fit, **case["options"]), case["limits"], rtol=1e-6, atol=1e-9)
    if "+" not in case["options"].get("cluster", ""):  # A repaired covariance is singular.
        records.assert_close(found.fstatistic.value, case["f"], rtol=1e-6)


@pytest.mark.parametrize("case", records.load("absorbed", "measures"), ids=label)
@pytest.mark.parametrize("partitions", [0, 3])
def test_measures_and_predictions(case, partitions):
    fit = feols(data=dd.from_pandas(FRAME, partitions) if partitions else FRAME, **case["model"])
    assert (nobs(fit), fit.fixef_sizes) == (case["nobs"], case["sizes"])
    records.assert_close(predict(fit, FRAME), case["predicted"], rtol=1e-7, atol=1e-8)
    if case["r2"]:
        found = glance(fit)[["r.squared", "adj.r.squared", "within.r.squared"]].iloc[0]
        records.assert_close(found, list(case["r2"].values()), rtol=1e-8)
