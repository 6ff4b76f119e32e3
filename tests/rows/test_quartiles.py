"""The quartiles of partitions are exact, however unlike the partitions are."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from linmod import lm
from linmod.rows.partitioned.quartiles import Sample, exact_quartiles

VALUES = np.sort(np.random.default_rng(0).exponential(size=300_001))
CUTS = [0, 0, 5, 70_000, 70_100, 290_000]


@pytest.mark.parametrize("values", [VALUES, VALUES.round(), VALUES[:3]])
def test_one_pass_over_sorted_and_uneven_partitions(values):
    parts, passes = np.split(values, CUTS), []
    samples = [Sample.of(pd.DataFrame({"x": part})) for part in parts]
    sample = pd.concat(Sample.total([Sample.total(samples[:4]), *samples[4:]]).parts)["x"]

    def collect(use):
        passes.append(use)
        return list(map(use, parts))

    found = exact_quartiles(collect, sample.to_numpy())
    np.testing.assert_allclose(found, np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), rtol=1e-15)
    assert len(passes) == 1
    assert len(sample) < 33_000


def test_a_sample_that_misleads_costs_only_a_pass():
    found = exact_quartiles(lambda use: list(map(use, np.split(VALUES, CUTS))), VALUES[:5000])
    np.testing.assert_array_equal(found, np.quantile(VALUES, [0, 0.25, 0.5, 0.75, 1]))


def test_the_summary_of_many_rows():
    data = pd.DataFrame({"y": VALUES, "x": np.resize([0, 1, np.nan], len(VALUES))})
    want = repr(lm("y ~ x", data).summary())
    data = dd.from_pandas(data, 11)
    assert repr(lm("y ~ x", data).summary()) == want
