"""Formula to printed summary, beside R's lm, fixest, statsmodels, scikit-learn and polars-ols."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import polars_ols
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression

from benchmarks.data import additive, make
from benchmarks.timing import (
    Timing,
    by_turns,
    check_agreement,
    duration,
    in_python,
    in_r,
    ratio,
    row,
    table,
)
from linmod import lm, summary, tidy


class Shape(NamedTuple):
    """Rows, numeric predictors, levels of a factor, and the goal for the ratio."""

    rows: int
    numbers: int
    levels: int
    goal: float
    correlation: float = 0.0
    r_squared: float | None = None

    @property
    def label(self) -> str:
        return (
            f"{self.rows:,} × {self.numbers}"
            + (f" and {self.levels:,} levels" if self.levels else "")
            + (f", correlations {self.correlation}" if self.correlation else "")
            + (f", R² = {self.r_squared}" if self.r_squared else "")
        )

    def data(self) -> pd.DataFrame:
        return make(*self[:3], correlation=self.correlation, r_squared=self.r_squared)


SHAPES = [
    Shape(1_000_000, 10, 0, 4),
    Shape(1_000_000, 50, 0, 5),
    Shape(100_000, 300, 0, 3),
    Shape(1_000_000, 5, 50, 30),
    Shape(100_000, 3, 1_000, 50),
]
# The last is too ill-conditioned for Cholesky QR, and shows the cost of Householder's.
CONDITIONING = [
    Shape(1_000_000, 50, 0, 5, correlation=0.9),
    Shape(1_000_000, 50, 0, 5, r_squared=0.999),
    Shape(100_000, 300, 0, 3, correlation=0.9, r_squared=0.999),
    Shape(1_000_000, 50, 0, 2, correlation=0.999),
]
NEIGHBOURS = [
    Shape(400_000, 6, 0, 4),
    Shape(2_000_000, 15, 0, 4),
    Shape(500_000, 80, 0, 5),
    Shape(60_000, 200, 0, 3),
    Shape(600_000, 8, 80, 30),
    Shape(150_000, 2, 700, 50),
]
SMALL = [
    Shape(20, 1, 0, 2),
    Shape(50, 3, 0, 2),
    Shape(300, 2, 3, 2),
    Shape(1_000, 5, 4, 2),
    Shape(3_000, 8, 10, 2),
]
WITH_TABLES, WITH_COEFFICIENTS = ["R", "fixest", "statsmodels"], ["scikit-learn", "polars-ols"]
# Past this many rows × columns², all but fixest take too long or too much memory, and are left out.
PATIENCE = 2e10


def run(shapes: list[Shape]) -> None:
    """The printed summary, against the fastest peer's table or bare coefficients."""
    names = WITH_TABLES + WITH_COEFFICIENTS
    table(["Work", "linmod, printed", *names, "Ratio", "Goal"])
    for shape in shapes:
        data = shape.data()
        peers = table_peers(shape, data) | coefficient_peers(shape, data)
        close = by_turns(partial(printed_beside_polars, data, "polars-ols" in peers))
        ours = close.pop("linmod")
        peers |= close
        cells = [cell(peers.get(name)) for name in names]
        row([shape.label, cell(ours), *cells, lead(ours, peers), f"{shape.goal}x"])


def run_small() -> None:
    """Small fits are repeated for their numbers, so the ratio is that of the tables."""
    table(["Work", "linmod", "printed", *WITH_TABLES, "Ratio", "Goal"])
    for shape in SMALL:
        data = shape.data()
        peers, close = table_peers(shape, data), by_turns(partial(small_beside_r, data), turns=11)
        ours, peers["R"] = close["linmod"], close["R"]
        times = [duration(each.seconds) for each in (ours, close["printed"], *peers.values())]
        row([shape.label, *times, lead(ours, peers), f"{shape.goal}x"])
    simulation_loop()


def printed_beside_polars(data: pd.DataFrame, is_wanted: bool) -> dict[str, Timing]:
    work = partial(polars_coefficients, pl.from_pandas(data))
    return {"linmod": printed(data)} | ({"polars-ols": in_python(work)} if is_wanted else {})


def small_beside_r(data: pd.DataFrame) -> dict[str, Timing]:
    peer = in_r(data, {"R": f"coef(summary(lm({additive(data)}, d)))"})
    return peer | {"linmod": unprinted(data), "printed": printed(data)}


def printed(data: pd.DataFrame) -> Timing:
    formula = additive(data)
    return in_python(lambda: repr(summary(lm(formula, data))))


def unprinted(data: pd.DataFrame) -> Timing:
    formula = additive(data)
    return in_python(lambda: summary(lm(formula, data)).coefficients)


def cell(timing: Timing | None) -> str:
    return f"{duration(timing.seconds)}, {timing.megabytes:,.0f} MB" if timing else "not run"


def lead(ours: Timing, peers: dict[str, Timing]) -> str:
    return ratio(min(peer.seconds for peer in peers.values()) / ours.seconds)


def is_bearable(shape: Shape) -> bool:
    return shape.rows * (shape.numbers + shape.levels) ** 2 < PATIENCE


def table_peers(shape: Shape, data: pd.DataFrame) -> dict[str, Timing]:
    """Those that go from a formula to coefficients, standard errors and tests."""
    formula = additive(data)
    work = {"R": f"coef(summary(lm({formula}, d)))"} if is_bearable(shape) else {}
    work["fixest"] = f'as.matrix(coeftable(feols({formula}, d, vcov = "iid")))'
    peers = in_r(data, work)
    if is_bearable(shape):
        peers["statsmodels"] = in_python(lambda: statsmodels_table(smf.ols(formula, data)))
    ours = summary(lm(formula, data)).coefficients
    for name, peer in peers.items():
        check_agreement(ours, peer.answer, name)
    return peers


def coefficient_peers(shape: Shape, data: pd.DataFrame) -> dict[str, Timing]:
    """Those that give only coefficients. Each starts from its own kind of frame."""
    if not is_bearable(shape):
        return {}
    predictors, frame = data.drop(columns="y"), pl.from_pandas(data)
    peers = {
        "scikit-learn": in_python(lambda: sklearn_coefficients(predictors, data["y"])),
        "polars-ols": in_python(lambda: polars_coefficients(frame)),
    }
    ours = summary(lm(additive(data), data)).coefficients
    for name, peer in peers.items():  # The normal equations lose more digits than the others.
        check_agreement(ours, peer.answer, name, 1e-3)
    return peers


def sklearn_coefficients(predictors: pd.DataFrame, y: pd.Series) -> np.ndarray:
    if "g" in predictors:
        predictors = pd.get_dummies(predictors, drop_first=True, dtype=float)
    # The default tolerance would drop directions of these unequally scaled columns.
    fit = LinearRegression(tol=1e-12).fit(predictors, y)
    return np.append(fit.intercept_, fit.coef_)


def polars_coefficients(frame: pl.DataFrame) -> np.ndarray:
    names = [name for name in frame.columns if name not in ("y", "g")]
    if "g" in frame.columns:
        indicators = frame["g"].to_dummies()
        frame, names = frame.hstack(indicators), names + sorted(indicators.columns)[1:]
    fit = polars_ols.compute_least_squares(
        "y",
        *names,
        add_intercept=True,
        mode="coefficients",
        ols_kwargs=polars_ols.OLSKwargs(solve_method="chol"),
    )
    return np.roll(frame.select(fit).to_series().struct.unnest().row(0), 1)


def statsmodels_table(model):
    fit = model.fit()
    table = np.array([fit.params, fit.bse, fit.tvalues, fit.pvalues])
    # patsy puts factors first.
    return table[:, np.argsort([name.startswith("g[") for name in fit.params.index], kind="stable")]


def simulation_loop() -> None:
    """The loop of a first course: many tiny fits on arrays, each tidied."""
    random, X = np.random.default_rng(1), np.arange(1.0, 11)

    def loop(X):
        for _ in range(1000):
            Y = 3 + 4 * X + random.normal(0, 5, 10)  # noqa: F841  (the formula reads it)
            tidy(lm("Y ~ X"))

    work = "for (i in 1:1000) { Y <- 3 + 4 * X + rnorm(10, 0, 5); tidy(lm(Y ~ X)) }"
    peer, ours = in_r(make(10, 1), {"R": work}, "X <- 1:10")["R"], in_python(lambda: loop(X))
    times = [duration(ours.seconds), "", duration(peer.seconds), "", ""]
    row(['1,000 × `tidy(lm("Y ~ X"))`', *times, ratio(peer.seconds / ours.seconds), "2x"])
