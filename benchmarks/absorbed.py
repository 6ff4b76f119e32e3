"""Formula to clustered summary with absorbed effects, beside fixest's feols."""

import numpy as np
import pandas as pd

from benchmarks.data import additive, make
from benchmarks.timing import check_agreement, duration, in_python, in_r, ratio, row, table
from linmod import feols, summary

ROWS, PERIODS, FIRMS = 1_000_000, 10, 10_000
# What is absorbed, its description, and the goal.
CASES = [
    ("worker", "100,000 workers", 2),
    ("worker + period", "and 10 periods", 2),
    ("worker + firm", "and 10,000 firms, at random", 1.5),
    ("worker + nearby", "and 10,000 firms, with rare moves to nearby ones", 20),
]


def panel(rows: int = ROWS) -> tuple[str, pd.DataFrame]:
    """Five regressors on a balanced panel. In each period, one worker in 20 moves nearby."""
    data, random = make(rows, 5), np.random.default_rng(rows)
    formula, workers = additive(data), rows // PERIODS
    shape = workers, PERIODS
    moves = (random.random(shape) < 0.05) * random.integers(-5, 6, shape)
    nearby = random.integers(FIRMS, size=(workers, 1)) + moves.cumsum(axis=1)
    data["worker"], data["period"] = np.divmod(np.arange(rows), PERIODS)
    data["firm"], data["nearby"] = random.integers(FIRMS, size=rows), nearby.ravel() % FIRMS
    effects = random.normal(size=workers)[data["worker"]]
    return formula, data.assign(y=data["y"] + effects, x1=data["x1"] + effects)


def run() -> None:
    table(["Absorbed from 1,000,000 × 5", "linmod", "fixest", "Ratio", "Goal"])
    slopes, data = panel()
    for effects, label, goal in CASES:
        compare(f"{slopes} | {effects}", data, label, goal)


def compare(formula: str, data: pd.DataFrame, label: str, goal: float) -> None:
    work = f"as.matrix(coeftable(feols({formula}, d, cluster = ~worker)))"
    peer = in_r(data, {"fixest": work})["fixest"]
    ours = in_python(lambda: summary(feols(formula, data), cluster="worker").coefficients)
    # Where moves are rare, fixest stops before it has converged, some way from the exact answer.
    check_agreement(ours.answer, peer.answer, "fixest", 0.05 if "nearby" in formula else 1e-6)
    cells = [f"{duration(t.seconds)}, {t.megabytes:,.0f} MB" for t in (ours, peer)]
    row([label, *cells, ratio(peer.seconds / ours.seconds), f"{goal}x"])
