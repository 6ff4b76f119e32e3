"""The best subsets beside leaps, and cross-validation beside one fit."""

import numpy as np
import pandas as pd

import linmod
from benchmarks.data import additive, make
from benchmarks.timing import duration, in_python, in_r, ratio, row, table

# Rows, columns, how many of those matter, the largest subset, and the goal.
SEARCHES = [
    (500, 40, 3, 40, "2x"),
    (500, 40, 3, 8, "2x"),
    (500, 30, 30, 8, "2x"),
    (300_000, 18, 3, 18, "10x"),
]


def run() -> None:
    table(["Search", "linmod", "leaps", "Ratio", "Goal"])
    for rows, width, true, nvmax, goal in SEARCHES:
        x = np.random.default_rng(1).normal(size=(rows, width + 1))
        data = pd.DataFrame(x[:, 1:]).add_prefix("x").assign(y=x[:, : true + 1].sum(axis=1))
        work = f"summary(leaps::regsubsets(y ~ ., d, nvmax = {nvmax}))$rss"
        peer = in_r(data, {"leaps": work})["leaps"]
        ours = in_python(lambda d=data, k=nvmax: linmod.regsubsets("y ~ .", d, nvmax=k).table)
        np.testing.assert_allclose(ours.answer["rss"], peer.answer, rtol=1e-9)
        label = f"{rows:,} × {width}, {true} true, up to {nvmax}"
        times = [duration(ours.seconds), duration(peer.seconds)]
        row([label, *times, ratio(peer.seconds / ours.seconds), goal])
    table(["Cross-validation", "One fit and its summary", "Ten folds", "In fits", "Leave one out"])
    for rows, width, levels in (1_000_000, 10, 0), (200_000, 50, 0), (1_000_000, 5, 50):
        _folds(make(rows, width, levels=levels), f"{rows:,} × {width}, {levels} levels")


def _folds(data: pd.DataFrame, label: str) -> None:
    fit = linmod.lm(formula := additive(data), data)
    one = in_python(lambda: linmod.lm(formula, data).summary()).seconds
    ten = in_python(lambda: linmod.cross_validate(fit, folds=10, seed=1)).seconds
    each = in_python(lambda: linmod.cross_validate(fit)).seconds
    row([label, duration(one), duration(ten), f"{ten / one:.1f}", duration(each)])
