"""The answers that tests/recorded/means.R and checks.R took from R, and how to compare them."""

import warnings

import awkward
import numpy as np
import pandas as pd
import pytest
from recorded import records, replay

import linmod


def frame():
    d = awkward.frame()
    low = d.g == "low"
    within = (d.i % np.where(low, 3, 2)).astype(str)
    return d.assign(s=d.g + within, k=2 * (d.i % 3), t=low * 1, **{"my h": d.h + "-1"})


def gap():
    """The frame with one cell of g and h empty."""
    return frame().query("g != 'low' or h != 'p'")


def in_partitions(data):
    """Sorted first, so that no partition has every level."""
    dask = pytest.importorskip("dask.dataframe")
    ordered = data.drop(columns="day").sort_values("g", ignore_index=True)
    return dask.from_pandas(ordered, npartitions=4)


def recorded(topic):
    file = "means" if topic in ("emmeans", "contrasts", "tukey") else "checks"
    return pytest.mark.parametrize("case", records.load(file, topic), ids=replay.label)


_FRAMES = {
    "d": frame(),
    "gap": gap(),
    "apart": frame().query("(g == 'low') == (i > 5)"),
    "warpbreaks": linmod.datasets.load("warpbreaks"),
}


def assert_as_in_r(case, tolerance=1e-7):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", linmod.LinmodWarning)
        found = replay.run(case, _FRAMES)
    records.assert_table(found, case["answer"], rtol=tolerance, atol=tolerance / 100)


def assert_same(one, other):
    """Two reports hold the same numbers."""
    pd.testing.assert_frame_equal(one.table, other.table, rtol=1e-8, atol=1e-10)
