"""Each row's prediction by a model that was fitted without its fold."""

import warnings
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.data import Table
from linmod.errors import DataError, LinmodError, LinmodWarning
from linmod.language import Call, names_in, parse
from linmod.linalg import coefficients_of, merge
from linmod.models import FittedRows, Linear, Model, leverages
from linmod.progress import counted
from linmod.rows import Partition, held_out_rows, training_rows, triangles_by_group

MAX_REFITS = 10_000

# Shifting or rescaling a column by what these learn leaves a hierarchical model as it was.
_SPAN_KEEPING = ("poly", "scale", "center", "standardize")
_ONLY_LEVELS = ("levels_of", "used_levels_of", "levels_by_score", "sample")


class Folds(NamedTuple):
    """The fold of each of a model's rows, counted from 0, and what to call each in a message."""

    codes: Integers
    names: pd.Index
    kind: str

    def unpredictable(self, at: int, cause: object) -> DataError:
        return DataError(
            f"Cannot predict {self.kind} {self.names[at]} from the other rows: "
            f"{str(cause).partition('. ')[0].rstrip('.')}. Merge rare levels or drop their rows, "
            "give cut() its breaks, or use other folds."
        )


_UNDETERMINED = "without it, some coefficient that it needs is aliased"


def held_out_means(model: Model, folds: Folds) -> Floats:
    rows = model.in_memory()
    if not isinstance(model, Linear) or _learns_from_rows(model):
        return _by_refitting(model, folds)
    if len(folds.names) == rows.partition.size:
        return _leaving_one_out(rows, folds)
    return _from_triangles(model, rows.partition, folds)


def _learns_from_rows(model: Model) -> bool:
    """Whether other rows would give a design with other predictions, as knots and breaks do."""
    terms, state, table = model.terms, model.spec.state, model.rows.frame.table
    present = {frozenset(), *map(frozenset, terms.terms)}
    for at in (*terms.predictors, *terms.offsets):
        node = terms.variables[at]
        learnt = {
            text
            for text, statistic, _ in state.restricted_to([node]).learnt
            if statistic not in _ONLY_LEVELS and (statistic != "value" or _reads_rows(text, table))
        }
        is_spanned = terms.intercept and all(x - {at} in present for x in present)
        keeps_span = isinstance(node, Call) and node.function in _SPAN_KEEPING and is_spanned
        if learnt - ({node.text} if keeps_span and at in terms.predictors else set()):
            return True
    return False


def _reads_rows(text: str, table: Table) -> bool:
    return any(name in table.keys or name in table.outside for name in names_in(parse(text)))


def _leaving_one_out(rows: FittedRows, folds: Folds) -> Floats:
    """The error without a row is its residual over 1 − h."""
    spare = 1 - leverages(rows)
    if not spare.all():
        raise folds.unpredictable(folds.codes[spare.argmin()], _UNDETERMINED)
    return rows.partition.y - rows.residuals / spare


def _from_triangles(model: Linear, rows: Partition, folds: Folds) -> Floats:
    """A fold's model has the merged triangles of the others, so no row is factored twice."""
    count, whole = len(folds.names), model.solution
    if count > MAX_REFITS:
        raise _too_many(count)
    triangles = triangles_by_group(rows, folds.codes, count)
    # Running merges from each end give each complement with one merge more.
    before = [None, *accumulate(triangles[:-1], lambda a, b: merge([a, b]))]
    after = [*reversed([*accumulate(triangles[:0:-1], lambda a, b: merge([a, b]))]), None]
    sizes = model.estimation.tally.observations - np.bincount(
        folds.codes[rows.observed], minlength=count
    )
    coefficients = np.empty((whole.width, count))
    for at, parts in enumerate(zip(before, after, strict=True)):
        triangle = merge([part for part in parts if part is not None])
        coefficients[:, at], rank = coefficients_of(
            triangle, model.spec.arguments.tol, int(sizes[at])
        )
        if rank < whole.rank:
            raise folds.unpredictable(at, _UNDETERMINED)
    means = np.zeros(rows.size) if rows.offset is None else rows.offset.copy()

    def pick(span: slice, products: Floats) -> None:
        means[span] += np.take_along_axis(products, folds.codes[None, span], axis=0)[0]

    rows.products(coefficients, np.zeros(whole.width), pick)
    return means


def _by_refitting(model: Model, folds: Folds) -> Floats:
    if len(folds.names) > MAX_REFITS:
        raise _too_many(len(folds.names))
    means = np.empty(len(folds.codes))
    for at in counted(range(len(folds.names)), "folds"):
        held = folds.codes == at
        try:
            means[held] = _predicted(model, np.flatnonzero(~held), np.flatnonzero(held))
        except DataError as error:
            raise folds.unpredictable(at, error) from None
    return means


def _predicted(model: Model, kept: Integers, held: Integers) -> Floats:
    with warnings.catch_warnings(action="ignore", category=LinmodWarning):
        training = training_rows(model.rows, kept)
        new = held_out_rows(model.rows, held, training)
        estimation = model.refit(model.spec.written, training).responses[0].estimation
    if estimation.rank < len(new.design.names) and not estimation.determines(new).all():
        raise DataError(_UNDETERMINED)
    with np.errstate(all="ignore"):
        return estimation.link.inverse(estimation.linear_predictor(new))


def _too_many(count: int) -> LinmodError:
    return LinmodError(
        f"This model must be fitted again for each of {count:,} folds, and the limit is "
        f"{MAX_REFITS:,}. Use folds=10."
    )
