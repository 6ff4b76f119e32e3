"""Tests of the coefficients, one by one or jointly, under any covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linmod.arrays import Floats, Integers
from linmod.errors import LinmodError, did_you_mean, matched
from linmod.inference.anova_tables import AnovaTable, anova_table
from linmod.inference.covariance import Covariance
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.equations import read_equation, write_equation
from linmod.inference.estimates import Estimates, estimate, wald_columns
from linmod.inference.intervals import limits_table, wald_estimates
from linmod.inference.variance import comparison_columns
from linmod.inference.wald_tables import usual_test
from linmod.labels import labels
from linmod.language import deparse
from linmod.linalg import reveal_rank, upper
from linmod.models import Clusters, Estimation, Fit, Generalized, VcovOption, model_of
from linmod.report import Column, NumberTable, Role, TableReport


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientTests(TableReport):
    """A t test of each coefficient, in ``.table``."""

    _df: float | Floats = 0

    def _confint(self, level: float | None) -> pd.DataFrame:
        value, errors = (column.values for column in self._numbers.columns[:2])
        return limits_table(Estimates(value, errors, self._df), self._numbers.index, level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = super()._tidy(level)
        if level is not None:
            table["conf.low"], table["conf.high"] = self._confint(level).to_numpy().T
        return table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearHypothesis(AnovaTable):
    """The restricted model against the fit, in ``.table``."""

    _equations: tuple[str, ...]
    _null: Floats
    _estimates: Estimates

    @property
    def estimates(self) -> pd.DataFrame:
        """The left side of each equation, with its standard error and its own test."""
        value, *others = self._departures.columns()
        columns = [value._replace(values=self._estimates.value), *others]
        return NumberTable(self._sides, columns).frame()

    @property
    def _departures(self) -> Estimates:
        return self._estimates._replace(value=self._estimates.value - self._null)

    @property
    def _sides(self) -> list[str]:
        return [text.rpartition(" = ")[0] for text in self._equations]

    def _confint(self, level: float | None) -> pd.DataFrame:
        return limits_table(self._estimates, labels(self._sides), level)

    @property
    def statistic(self) -> float:
        """The F or χ² statistic."""
        return float(self._numbers.values_of(Role.STATISTIC)[1])

    @property
    def p_value(self) -> float:
        return float(self._numbers.values_of(Role.P_VALUE)[1])

    def _tidy(self, level: float | None) -> pd.DataFrame:
        """A row for each equation. As in broom, the estimate is the departure from the null."""
        columns = {
            "term": self._sides,
            "null.value": self._null,
            "estimate": self._departures.value,
            "std.error": self._departures.standard_error,
            "statistic": self.statistic,
            "p.value": self.p_value,
        }
        if level is not None:
            columns["conf.low"], columns["conf.high"] = self._departures.interval(level)
        test = super()._tidy(level).drop(columns=["term", "statistic", "p.value"]).iloc[1]
        return pd.DataFrame(columns | test.to_dict())


def coeftest(
    fit: Fit,
    *,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> CoefficientTests:
    """Test each coefficient against zero, as ``coeftest`` of R's lmtest.

    Parameters
    ----------
    fit : LinearModel
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one, such as ``vcov="HC3"`` or
        ``cluster="firm"``. See `vcov`.

    Returns
    -------
    CoefficientTests
        An aliased coefficient has a row of NaN, or as in R no row under a robust covariance.

    Examples
    --------
    >>> coeftest(lm("dist ~ speed", cars), vcov="HC3").table.round(3)
                 Estimate  Std. Error  t value  Pr(>|t|)
    (Intercept)   -17.579       5.932   -2.964     0.005
    speed           3.932       0.428    9.198     0.000
    """
    model = model_of(fit)
    estimation, names = model.estimation, model.design.names
    covariance = read_covariance(fit, vcov, cluster, df, lag)
    found = wald_estimates(model, covariance)
    if isinstance(vcov, str) or cluster is not None:
        found, names = found.take(estimation.kept), tuple(names[at] for at in estimation.kept)
    heading = f"{found.letter} test of coefficients:\n"
    return CoefficientTests(found.table(names, 5), heading, _df=found.df)


def linear_hypothesis(
    fit: Fit,
    hypothesis: ArrayLike | Sequence[str],
    *,
    rhs: ArrayLike | None = None,
    test: Literal["F", "Chisq"] | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> LinearHypothesis:
    """The Wald test of linear equations in the coefficients, as car's ``linearHypothesis``.

    Parameters
    ----------
    fit : LinearModel
    hypothesis : str, list of str, or matrix
        Equations such as ``"Girth - 2*Height = 1"``, under the coefficients' own names. Or the
        matrix L of L·β = `rhs`, with a column for each coefficient. A frame's columns are
        matched by name, and those left out are 0.
    rhs : number or array, optional
        The right side, for a matrix. The default is 0.
    test : {"F", "Chisq"}, optional
        The default is "F", or "Chisq" for a glm with neither clusters nor `df`.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one, such as ``vcov="HC3"`` or
        ``cluster="firm"``. See `vcov`. The table then has no sums of squares.

    Returns
    -------
    LinearHypothesis
        With ``.table``, ``.statistic`` and ``.p_value``. ``.estimates`` has the left side of each
        equation with its standard error and t test, and `confint` gives their intervals.

    Raises
    ------
    LinmodError
        If an equation is malformed, follows from the others, or is not estimable.

    Examples
    --------
    >>> fit = lm("Volume ~ Girth + Height", trees)
    >>> linear_hypothesis(fit, ["Girth - 2*Height = 1"]).table.round(2)
       Res.Df      RSS   Df  Sum of Sq      F  Pr(>F)
    1    29.0  1083.59  NaN        NaN    NaN     NaN
    2    28.0   421.92  1.0     661.67  43.91     0.0
    """
    model = model_of(fit)
    estimation, names = model.estimation, model.design.names
    rows = _read(hypothesis, rhs, names)
    combinations, null = rows[:, :-1], rows[:, -1]
    equations = tuple(write_equation(row, names) for row in rows)
    _check_testable(estimation, combinations, equations)
    covariance = read_covariance(fit, vcov, cluster, df, lag)
    found = estimate(estimation, combinations, covariance)
    is_glm = isinstance(model, Generalized)
    chosen = matched("test", test or usual_test(model, covariance), ("F", "Chisq"))
    columns = _comparison(estimation, covariance, combinations, found.value - null, chosen)
    lines = ["Linear hypothesis test:", *equations, "", "Model 1: restricted model"]
    lines += [f"Model 2: {deparse(model.terms.formula.node)}", ""]
    is_supplied = vcov is not None or not covariance.is_classical
    if is_supplied or is_glm:
        columns = [each for each in columns if each.role not in (Role.RSS, Role.SUM_OF_SQUARES)]
    if is_supplied:
        lines += ["Note: Coefficient covariance matrix supplied.", ""]
    return LinearHypothesis(
        anova_table(pd.RangeIndex(1, 3), columns),
        "\n".join(lines),
        _equations=equations,
        _null=null,
        _estimates=found if chosen == "F" else found._replace(df=math.inf),
    )


def _comparison(
    estimation: Estimation, covariance: Covariance, combinations: Floats, gaps: Floats, test: str
) -> list[Column]:
    """The restricted model against the fit, where L·β̂ misses the hypothesis by `gaps`."""
    count, rss = len(combinations), estimation.deviance
    df = covariance.joint_df(combinations, estimation.df_residual)
    if covariance.is_classical:
        squares = Covariance(estimation.unscaled_root()).wald(gaps, combinations)
        with np.errstate(all="ignore"):
            ratio = float(np.divide(squares / count, estimation.dispersion))
    else:
        squares, ratio = np.nan, covariance.wald(gaps, combinations) / count
        if np.isnan(ratio) and np.isfinite(covariance.of(combinations)).all():
            raise LinmodError(
                "Under this vcov the equations have a singular covariance, as when there are no "
                "more clusters than equations. Test fewer at once."
            )
    pairs = np.array([(df + count, df), (rss + squares, rss), (np.nan, count), (np.nan, squares)])
    return [*comparison_columns(*pairs), *wald_columns(test, np.array([np.nan, ratio]), count, df)]


def independent_rows(combinations: Floats) -> Integers:
    """The rows of L that do not follow from earlier ones, whatever the coefficients' units."""
    sizes = np.abs(combinations).max(axis=0, initial=0)
    scaled = combinations[:, sizes > 0] / sizes[sizes > 0]
    padded = np.vstack([scaled, np.zeros(scaled.shape[1])])
    return reveal_rank(upper(padded), 1e-10, scaled.shape[1])[0]


def _read(hypothesis: object, rhs: ArrayLike | None, names: tuple[str, ...]) -> Floats:
    """A row (l, c) for each equation l·β = c."""
    if isinstance(hypothesis, pd.Series) and hypothesis.dtype.kind in "iuf":
        hypothesis = hypothesis.to_frame().T
    if isinstance(hypothesis, pd.DataFrame) and not isinstance(hypothesis.columns, pd.RangeIndex):
        hypothesis = _by_name(hypothesis, names)
    given = np.asarray(hypothesis, dtype=object)
    if not given.size:
        raise LinmodError('There is no hypothesis to test. Give one, such as "x = 0".')
    if all(isinstance(each, str) for each in given.flat):
        if rhs is not None:
            raise LinmodError('rhs goes with a matrix. In text, write it after the =: "x = 1".')
        rows = np.array([read_equation(text, names) for text in given.flat])
    else:
        rows = _read_matrix(given, rhs, len(names))
    if not np.isfinite(rows).all():
        raise LinmodError("The numbers in a hypothesis must be finite.")
    return rows


def _by_name(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    if tuple(frame.columns) == names:
        return frame
    for name in frame.columns:
        if names.count(name) != 1 or not frame.columns.is_unique:
            raise LinmodError(
                f"The column {name!r} does not name one coefficient. {did_you_mean(name, names)}"
            )
    return frame.reindex(columns=names, fill_value=0)


def _read_matrix(given: NDArray[np.object_], rhs: ArrayLike | None, width: int) -> Floats:
    try:
        matrix = np.atleast_2d(given.astype(np.float64))
        right = np.asarray(0 if rhs is None else rhs, dtype=np.float64).ravel()
    except TypeError, ValueError:
        raise LinmodError(
            'The hypothesis must be equations such as "x = 0", or a matrix of numbers, and rhs '
            "must be numbers."
        ) from None
    if matrix.shape[1:] != (width,):
        raise LinmodError(
            f"The hypothesis matrix has shape {matrix.shape}, and needs {width} columns: one for "
            "each coefficient."
        )
    if len(right) not in (1, len(matrix)):
        raise LinmodError(f"rhs has {len(right)} values, for {len(matrix)} equation(s).")
    return np.column_stack([matrix, np.broadcast_to(right, len(matrix))])


def _check_testable(
    estimation: Estimation, combinations: Floats, equations: tuple[str, ...]
) -> None:
    independent = set(independent_rows(combinations).tolist())
    for at, known in enumerate(estimation.estimable(combinations)):
        if not combinations[at].any():
            raise LinmodError(f"Equation {at + 1} of the hypothesis involves no coefficient.")
        if not known:
            raise LinmodError(
                f"The hypothesis {equations[at]!r} is not estimable: some coefficients are "
                "aliased, and the data cannot determine this combination. Drop the redundant terms."
            )
        if estimation.diverges(combinations[[at]])[0]:
            raise LinmodError(
                f"Separation leaves {equations[at]!r} with no finite estimate, and so no Wald "
                "test. Compare the fit with a smaller one, by anova or drop1."
            )
        if at not in independent:
            raise LinmodError(
                f"The hypothesis {equations[at]!r} is redundant: it follows from the equations "
                "before it, or contradicts them. Leave it out."
            )
