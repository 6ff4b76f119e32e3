"""Cross-validation: how well a model predicts rows that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.data import RowValues, caller_scope
from linmod.distributions import Seed, generator
from linmod.errors import DataError, LinmodError
from linmod.inference import read_ways
from linmod.models import (
    Fit,
    Generalized,
    HintsAtNames,
    Model,
    PerResponse,
    check_comparable,
    linear_model,
    model_of,
    named_fits,
)
from linmod.report import Column, NumberTable, TableReport
from linmod.rows import Partition
from linmod.selection.held_out import Folds, held_out_means


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation(TableReport, HintsAtNames):
    """What `cross_validate` finds. With several fits, each attribute has an entry for each.

    Attributes
    ----------
    mse : float or Series
        The mean squared error of the held-out predictions, weighted as the fit is.
    se : float or Series
        Its standard error, from the spread of the folds.
    predictions : Series or DataFrame
        Each row's predicted mean, from the fit without its fold.
    folds : Series
        Each row's fold.
    table : DataFrame
        A row for each fit. Several also get their ``difference`` from the best, whose standard
        error allows for their sharing the folds.
    """

    mse: float | Any
    se: float | Any
    predictions: PerResponse
    folds: "pd.Series[Any]"
    _instead: ClassVar[Mapping[str, str]] = {"delta": ".mse", "k": ".folds.nunique()"}


def cross_validate(
    fit: Fit | Sequence[Fit] | Mapping[str, Fit],
    *others: Fit,
    folds: int | RowValues | None = None,
    seed: Seed = None,
) -> CrossValidation:
    """The mean squared error of predicting each fold from the others, as ``cv.glm`` of R's boot.

    Knots, breaks and whatever else a formula learns from the data are learnt again for each
    fold. A glm is judged on the scale of its response.

    Parameters
    ----------
    fit, *others : fit
        From `lm` or `glm`. Several, also as a list or a mapping, are compared on the same folds.
    folds : int, str or array, optional
        How many folds to draw at random, or a column or an array that names each row's fold.
        The default leaves out one row at a time.
    seed : int or numpy Generator, optional
        The same seed gives the same folds.

    Returns
    -------
    CrossValidation

    Raises
    ------
    LinmodError
        If the other folds cannot predict a row, as when no other has its level.

    Examples
    --------
    >>> line, curve = lm("dist ~ speed", cars), lm("dist ~ poly(speed, 2)", cars)
    >>> round(cross_validate(line).mse, 1)
    246.4
    >>> cross_validate(line, curve)
    Leave-one-out cross-validation
    <BLANKLINE>
            mse    se difference se.difference
    line  246.4 ...
    curve 243.0 ...
    """
    names, fits = named_fits(fit, others)
    first, *rest = models = [_validated(each) for each in fits]
    for other in rest:
        check_comparable(first, other)
        if not first.rows.frame.index.equals(other.rows.frame.index):
            raise LinmodError("The fits must have their rows in the same order, to share folds.")
    rows, split = first.in_memory(), _read_folds(first, folds, seed)
    means = np.array([held_out_means(model, split) for model in models])
    table = _errors(first.numeric_rows.in_memory(), means, split)
    title = "Leave-one-out" if folds is None else f"{len(split.names)}-fold"
    numbers = NumberTable(names, table if rest else table[:2], 4)
    mse, se = (pd.Series(x.values, names) if rest else float(x.values[0]) for x in table[:2])
    return CrossValidation(
        numbers,
        f"{title} cross-validation\n",
        mse=mse,
        se=se,
        predictions=rows.labelled(means if rest else means[0], names),
        folds=pd.Series(split.names.take(split.codes), rows.partition.frame.index.view()),
    )


def _validated(fit: Fit) -> Model:
    model = model_of(fit)
    return model if isinstance(model, Generalized) else linear_model(fit, "cross_validate")


def _read_folds(model: Model, given: object, seed: Seed) -> Folds:
    rows = model.rows.in_memory()
    if given is None:
        return Folds(np.arange(rows.size), rows.frame.index.to_flat_index(), "row")
    if isinstance(given, int | float | np.integer | np.floating):
        if not 2 <= given <= rows.size or given != int(given):
            raise LinmodError(f"folds must be a whole number from 2 to {rows.size}, not {given}.")
        count = int(given)
        codes: Integers = np.tile(np.arange(count), rows.size // count + 1)[: rows.size]
        generator(seed).shuffle(codes)
        return Folds(codes, pd.RangeIndex(1, count + 1), "fold")
    try:
        model, (way, *more) = read_ways(model, given, caller_scope())
        codes, names = way.codes(model.rows.in_memory())
    except LinmodError as error:
        raise DataError(f"folds is read as a cluster is. {error}") from None
    if more:
        raise LinmodError('folds must be one column, or a combination such as "a:b".')
    if len(names) < 2:
        raise LinmodError("folds puts every row in one fold, which leaves none to fit.")
    return Folds(codes, names.to_flat_index(), "fold")


def _errors(rows: Partition, means: Floats, folds: Folds) -> list[Column]:
    squares = np.square(rows.y - means)
    weights = np.bincount(folds.codes, rows.weights)
    if rows.weights is not None:
        squares = np.where(rows.weights > 0, squares * rows.weights, 0)
    totals = np.array([np.bincount(folds.codes, each) for each in squares])[:, weights > 0]
    shares = weights[weights > 0] / weights.sum()
    by_fold = totals / weights[weights > 0]

    def averaged(values: Floats) -> tuple[Floats, Floats]:
        mean = values @ shares
        return mean, np.sqrt(np.square(values - mean[:, None]) @ shares / (len(shares) - 1))

    mse, se = averaged(by_fold)
    numbers = [mse, se, *averaged(by_fold - by_fold[mse.argmin()])]
    return list(map(Column, ["mse", "se", "difference", "se.difference"], numbers, strict=False))
