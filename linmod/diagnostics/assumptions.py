"""Tests that a fit's errors have constant variance, are independent, and are normal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import caller_scope, missing, name_of, numbers, read
from linmod.distributions import probability_negative
from linmod.errors import DataError, LinmodError, check_choice
from linmod.formula import Design, Frame, Terms, read_terms
from linmod.inference import is_perfect
from linmod.language import Formula, parse_formula
from linmod.linalg import Triangle, merge, reveal_rank
from linmod.models import Candidates, Fit, FittedRows, Linear, linear_model
from linmod.report import (
    Column,
    NumberTable,
    Prose,
    Report,
    Role,
    Section,
    format_number,
    format_p_values,
)
from linmod.rows import Partition

_ALTERNATIVES = {"greater": "greater than", "two.sided": "not", "less": "less than"}
# lmtest's limit for the exact Durbin-Watson test by default, and ours when it is asked for.
_EXACT_BY_DEFAULT = 100
_EXACT_AT_MOST = 5000


@dataclass(frozen=True, eq=False, repr=False)
class SingleTest(Report):
    """One test, like R's ``htest``: ``.statistic``, ``.p_value``, and ``.df`` if it has any."""

    method: str
    data_name: str
    symbol: str
    statistic: float
    p_value: float
    df: int | tuple[int, float] | None = None
    alternative: str | None = None
    _note: str = ""

    @property
    def _df(self) -> dict[str, float]:
        if isinstance(self.df, tuple):
            return dict(zip(("df1", "df2"), self.df, strict=True))
        return {} if self.df is None else {"df": self.df}

    @property
    def table(self) -> pd.DataFrame:
        """The numbers in one row."""
        return self._numbers().frame()

    def _numbers(self) -> NumberTable:
        df = [Column(name, np.array([x]), Role.DF) for name, x in self._df.items()]
        statistic = Column(self.symbol, np.array([self.statistic]), Role.STATISTIC)
        p_value = Column("p-value", np.array([self.p_value]), Role.P_VALUE)
        return NumberTable([self.method], [statistic, *df, p_value])

    def _layout(self) -> list[Section]:
        p = format_p_values([self.p_value], 4)[0]
        parts = [f"{self.symbol} = {format_number(self.statistic, 5)}"]
        parts += [
            f"{name} = {x if isinstance(x, int) else format_number(x, 5)}"
            for name, x in self._df.items()
        ]
        parts.append(f"p-value {p}" if p.startswith("<") else f"p-value = {p}")
        claim = [f"alternative hypothesis: {self.alternative}"] if self.alternative else []
        title, numbers = Prose(f"\n\t{self.method}\n", ""), Prose(", ".join(parts), self._numbers())
        return [title, f"data:  {self.data_name}", numbers, *claim, *filter(None, [self._note]), ""]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        pair = self._df if isinstance(self.df, tuple) else {}
        row = {
            **pair,
            "statistic": self.statistic,
            "p.value": self.p_value,
            "parameter": None if pair else self.df,
            "method": self.method,
            "alternative": self.alternative,
        }
        return pd.DataFrame({name: [value] for name, value in row.items() if value is not None})


def bptest(fit: Fit, varformula: str | None = None, *, studentize: bool = True) -> SingleTest:
    """The Breusch-Pagan test of constant variance, as ``bptest`` of R's lmtest.

    The squared residuals are regressed on the model's columns and an intercept. For a weighted
    fit these are the weighted residuals, so the test asks whether the weights were enough.

    Parameters
    ----------
    fit : LinearModel
    varformula : str, optional
        What the variance may depend on, in place of the model's columns. White's test is
        ``"~ x * z + I(x^2) + I(z^2)"``. It may use other columns of the fit's data.
    studentize : bool
        Whether to use Koenker's statistic, which does not rely on normal errors.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = bptest(lm("dist ~ speed", cars))
    >>> round(test.statistic, 4), test.df, round(test.p_value, 4)
    (3.2149, 1, 0.073)
    """
    model = with_residuals(fit, "bptest")
    size, terms = model.estimation.tally.observations, _variance_terms(model, varformula)
    additions = [] if varformula is None else [terms.node(term) for term in terms.terms]
    both = Candidates(model, additions, caller_scope())
    design = both.design(replace(terms, intercept=True, offsets=()))
    regression = partial(_variance_regression, design)
    if additions:
        own = partial(_as_fitted, model.row_maker(), model.design)
        triangle = merge(both.rows.collect(lambda rows: regression(own(rows), rows.frame)))
    else:
        triangle = merge(model.collect(lambda rows: regression(rows, rows.partition.frame)))
    kept, _, effects, rss = reveal_rank(triangle.about(0.0), model.spec.arguments.tol, size)
    if len(kept) < 2:
        raise LinmodError("bptest needs a model with a predictor for the variance to depend on.")
    explained, df = effects[1:] @ effects[1:], len(kept) - 1
    with np.errstate(invalid="ignore"):
        statistic = float(size * explained / (explained + rss) if studentize else explained / 2)
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return SingleTest(
        method, fit_name(fit), "BP", statistic, float(scipy.special.chdtrc(df, statistic)), df
    )


def _variance_terms(model: Linear, varformula: str | None) -> Terms:
    if varformula is None:
        return model.terms
    if not isinstance(varformula, str):
        raise LinmodError('varformula must be text, such as "~ x + I(x^2)".')
    right = parse_formula(varformula if "~" in varformula else f"~{varformula}").right
    terms = read_terms(Formula(model.spec.response, right), model.rows.column_names())
    if terms.had_response:
        raise LinmodError("The variance cannot depend on the response. Leave it out of varformula.")
    return terms


def _as_fitted(
    fitted: Callable[[Partition], FittedRows], design: Design, rows: Partition
) -> FittedRows:
    """Rows that were read for more terms, as those of the fit itself."""
    return fitted(Partition(design, _under(design.terms, rows.frame)))


def _under(terms: Terms, frame: Frame) -> Frame:
    """A frame's variables, at the positions that other terms give them."""
    known = {frame.terms.variables[at].text: value for at, value in frame.values.items()}
    values = {at: known[x.text] for at, x in enumerate(terms.variables) if x.text in known}
    return replace(frame, terms=terms, values=values)


def _variance_regression(design: Design, rows: FittedRows, frame: Frame) -> Triangle:
    """The triangle of the predictors and the squared residuals, over their mean."""
    frame, estimation = _under(design.terms, frame), rows.estimation
    squares = np.zeros(frame.table.size or 0)
    squares[slice(None) if frame.rows is None else frame.rows] = rows.weighted_residuals**2 / (
        estimation.deviance / estimation.tally.observations
    )
    frame = replace(
        frame.with_values({0: squares}),
        given_offset=None,
        weights=None if frame.weights is None else (frame.weights > 0).astype(np.float64),
    )
    return Partition(design, frame).triangle()


def dwtest(
    fit: Fit,
    *,
    alternative: Literal["greater", "two.sided", "less"] = "greater",
    exact: bool | None = None,
) -> SingleTest:
    """The Durbin-Watson test of autocorrelation, as ``dwtest`` of R's lmtest.

    Parameters
    ----------
    fit : LinearModel
        Its rows must be in time order. A weighted fit is tested on its weighted residuals.
    alternative : {"greater", "two.sided", "less"}
        The sign of the autocorrelation.
    exact : bool, optional
        Whether to use the exact distribution, or a normal one with the exact mean and variance.
        The default is exact for fewer than 100 rows.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = dwtest(lm("Volume ~ Girth + Height", trees))
    >>> round(test.statistic, 4), round(test.p_value, 5)
    (1.2665, 0.00917)
    """
    check_choice("alternative", alternative, _ALTERNATIVES)
    rows = with_residuals(fit, "dwtest").in_memory()
    if fit.df_residual < 2:
        raise LinmodError("dwtest needs at least two residual degrees of freedom.")
    residuals = rows.weighted_residuals[rows.partition.observed]
    statistic = float(np.square(np.diff(residuals)).sum() / np.square(residuals).sum())
    exact = len(residuals) < _EXACT_BY_DEFAULT if exact is None else exact
    below, above = (_exact_tails if exact else _normal_tails)(rows, statistic)
    p_value = {"greater": below, "less": above, "two.sided": 2 * min(below, above)}[alternative]
    claim = f"true autocorrelation is {_ALTERNATIVES[alternative]} 0"
    return SingleTest("Durbin-Watson test", fit_name(fit), "DW", statistic, p_value, None, claim)


def _exact_tails(rows: FittedRows, statistic: float) -> tuple[float, float]:
    if rows.estimation.tally.observations > _EXACT_AT_MOST:
        raise LinmodError(
            f"The exact test is limited to {_EXACT_AT_MOST:,} rows. With more, the normal "
            "approximation is close: leave out exact=."
        )
    blocks = rows.q_blocks(partial(_weighted, rows))
    residual_space = np.linalg.qr(np.hstack(blocks).T, "complete")[0][:, rows.estimation.rank :]
    steps = np.diff(residual_space, axis=0)
    weights = np.linalg.eigvalsh(steps.T @ steps) - statistic
    below = probability_negative(weights)
    return below, 1 - below if below < 0.5 else probability_negative(-weights)


def _normal_tails(rows: FittedRows, statistic: float) -> tuple[float, float]:
    """The statistic is eᵀAe / eᵀe. Its moments need only QᵀAQ and the length of AQ."""
    size, rank = rows.estimation.tally.observations, rows.estimation.rank
    df = size - rank
    inner, length = np.zeros((rank, rank)), 0.0
    last = np.empty((rank, 0))

    def add(span: slice, block: Floats) -> None:
        nonlocal inner, length, last
        q = _weighted(rows, span, block)
        if q.shape[1]:
            # AQ is the second difference of Q, once its first and last rows are repeated.
            q = np.hstack([last if last.shape[1] else q[:, [0, 0]], q])
            steps = q[:, 1:] - q[:, :-1]
            bends = steps[:, 1:] - steps[:, :-1]
            inner += steps[:, 1:] @ steps[:, 1:].T
            length += np.vdot(bends, bends)
            last = q[:, -2:]

    rows.q_blocks(add, in_order=True)
    length += np.square(np.diff(last)).sum()
    trace = 2 * (size - 1) - np.trace(inner)
    trace_of_square = 2 * (3 * size - 4) - 2 * length + np.square(inner).sum()
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    z = (statistic - trace / df) / math.sqrt(variance)
    return float(scipy.special.ndtr(z)), float(scipy.special.ndtr(-z))


def _weighted(rows: FittedRows, span: slice, block: Floats) -> Floats:
    """A block of the weighted Q, without the rows of weight zero."""
    weights = rows.weights_in(span)
    return block if weights is None else (block * np.sqrt(weights))[:, weights > 0]


def shapiro_test(x: Fit | ArrayLike) -> SingleTest:
    """The Shapiro-Wilk test of normality, as R's ``shapiro.test``.

    Parameters
    ----------
    x : array or LinearModel
        From 3 to 5,000 numbers, besides any that are missing. A fit stands for its weighted
        residuals.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = shapiro_test(residuals(lm("dist ~ speed", cars)))
    >>> round(test.statistic, 4), round(test.p_value, 4)
    (0.9451, 0.0215)
    """
    if isinstance(x, Fit):
        rows = with_residuals(x, "shapiro_test").in_memory()
        values, name = rows.weighted_residuals[rows.partition.observed], f"residuals({fit_name(x)})"
    else:
        value, name = read("x", x, copy=False), name_of(x, caller_scope()) or "x"
        if not isinstance(value, np.ndarray) or np.isinf(numbers(value)).any():
            raise DataError("shapiro_test needs one column of finite numbers, or a fit.")
        values = numbers(value)[~missing(value)]
    if not 3 <= len(values) <= 5000:
        raise DataError(
            f"shapiro_test needs from 3 to 5,000 values, and there are {len(values):,}. "
            "Judge a larger sample by its normal Q-Q plot."
        )
    if values.min() == values.max():
        raise DataError("All the values are identical, so their normality cannot be tested.")
    # scipy takes a range under 1e-19 for none at all.
    statistic, p_value = scipy.stats.shapiro((values - np.median(values)) / np.ptp(values))
    return SingleTest("Shapiro-Wilk normality test", name, "W", float(statistic), float(p_value))


def with_residuals(fit: Fit, verb: str) -> Linear:
    model = linear_model(fit, verb)
    if not model.solution.rss:
        raise LinmodError("The fit passes through every point, so it has no residuals to test.")
    if is_perfect(model):
        raise LinmodError(
            "The fit is essentially perfect, so its residuals are only rounding errors. "
            "Check whether the response was computed from the predictors."
        )
    return model


def fit_name(fit: Fit) -> str:
    return name_of(fit, caller_scope()) or fit.formula
