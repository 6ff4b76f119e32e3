"""`aov` with error strata beside R's, on a textbook split plot and on many subjects."""

import numpy as np
import pandas as pd

import linmod
from benchmarks.timing import duration, in_python, in_r, ratio, row, table

# R gives each subject a column, so beyond this many its time runs to minutes.
MOST_IN_R = 500


def repeated_measures(subjects: int, times: int = 6) -> pd.DataFrame:
    random, subject = np.random.default_rng(1), np.repeat(np.arange(subjects), times)
    factors = {"subject": subject, "group": subject % 3, "time": np.arange(len(subject)) % times}
    data = pd.DataFrame(factors).astype(str).astype("category")
    return data.assign(y=random.normal(size=subjects)[subject] + random.normal(size=len(data)))


def _compare(label: str, formula: str, data: pd.DataFrame, with_r: bool) -> None:
    ours = in_python(lambda: linmod.aov(formula, data).summary())
    theirs = ["", ""]
    if with_r:
        fit = f"summary(aov({formula}, d))"
        sums = f"unlist(lapply({fit}, function(x) x[[1]][['Sum Sq']]))"
        peers = in_r(data, {"sums": sums})
        np.testing.assert_allclose(ours.answer["Sum Sq"], peers["sums"].answer, rtol=1e-8)
        seconds = in_r(data, {"fit": fit}, setup="NULL")["fit"].seconds
        theirs = [duration(seconds), ratio(seconds / ours.seconds)]
    row([label, duration(ours.seconds), *theirs, f"{ours.megabytes:.0f} MB"])


def run() -> None:
    table(["`summary(aov(...))`", "linmod", "R", "Ratio", "linmod's memory"])
    _compare("Yates's oats", "Y ~ N * V + Error(B/V)", linmod.datasets.load("oats"), True)
    for subjects in (500, 2_000, 20_000):
        data, formula = repeated_measures(subjects), "y ~ group * time + Error(subject)"
        _compare(f"{subjects:,} subjects × 6", formula, data, subjects <= MOST_IN_R)
