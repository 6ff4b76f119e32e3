"""Making the model frame, as R's `model.frame`: variables, weights, subset and missing values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from linmod.arrays import Floats
from linmod.errors import DataError
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import Frame, named_values
from linmod.formula.gaps import find_gaps, gap_counts, listed
from linmod.formula.subset import choose_rows
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms
from linmod.formula.values import (
    Duration,
    Factor,
    Logical,
    Value,
    as_factor,
    length,
    numbers,
    take,
)


def evaluate_frame(
    terms: Terms,
    evaluator: Evaluator,
    extras: Mapping[str, Any],
    na_action: str,
    predicting: bool = False,
) -> Frame:
    """Evaluate the variables and the `subset`, `weights` and `offset` in `extras`.

    Transforms see every row. Then the subset applies, and then incomplete rows go.
    """
    wanted = {*terms.predictors, *terms.offsets} if predicting else range(len(terms.variables))
    table = evaluator.table
    with np.errstate(all="ignore"):
        values = [
            _plain(evaluator.variable(x)) if at in wanted else None
            for at, x in enumerate(terms.variables)
        ]
        weights = _numeric_extra("weights", extras.get("weights"), evaluator)
        offset = _numeric_extra("offset", extras.get("offset"), evaluator)
        chosen = undecided = None
        if (subset := extras.get("subset")) is not None:
            chosen, undecided = choose_rows(subset, extra_value("subset", subset, evaluator), table)
        named = named_values(terms, values, weights, offset)
        gaps = find_gaps(named, table, chosen, undecided, named if predicting else terms.removed)
    if gaps and na_action == "fail":
        raise DataError(
            f'There are missing values in {listed(gap_counts(gaps))}, and na_action is "fail".'
        )
    table.settled = True
    first = terms.has_response
    values[first:] = [as_factor(x) if isinstance(x, Logical) else x for x in values[first:]]
    complete = ~np.logical_or.reduce(list(gaps.values())) if gaps else None
    nodes = tuple(given for given in extras.values() if isinstance(given, Node))
    frame = Frame(
        terms, table, evaluator.memory, tuple(values), weights, offset, chosen, complete, nodes
    )
    if not predicting:
        _check_response(frame)
        _check_weights(frame)
    return frame


def _plain(value: Value) -> Value:
    """As a variable of the model, a duration or a long integer is just a number."""
    return numbers(value) if isinstance(value, Duration | np.ma.MaskedArray) else value


def prediction_weights(frame: Frame, given: Any, scope: Mapping[str, Any]) -> Floats:
    """Weights for every row of the table. One number serves all."""
    value = extra_value(
        "weights",
        given,
        Evaluator(frame.table.keeping(frame.table.values), scope, frame.memory.without_columns()),
    )
    if length(value) == 1:
        value = take(value, np.zeros(frame.table.size or 0, dtype=int))
    frame.table.check_length("weights", value)
    if isinstance(value, Factor) or (numbers(value) < 0).any():
        raise DataError("`weights` must be numbers, and not negative.")
    return numbers(value)


def extra_value(name: str, given: Any, evaluator: Evaluator) -> Value:
    """An argument of `lm` that is an expression on the data, or a function that reads an array."""
    if not isinstance(given, Node):
        return given(name, evaluator.table)  # type: ignore[no-any-return]
    with np.errstate(all="ignore"):
        return evaluator.value(given)


def _numeric_extra(name: str, given: Any, evaluator: Evaluator) -> Floats | None:
    if given is None:
        return None
    value = extra_value(name, given, evaluator)
    evaluator.table.check_length(name, value)
    if isinstance(value, Factor) or numbers(value).size != evaluator.table.size:
        raise DataError(f"`{name}` must be one numeric column.")
    return numbers(value).reshape(-1)


def _check_response(frame: Frame) -> None:
    if frame.terms.has_response and isinstance(frame.values[0], Factor):
        try:
            numbers(frame.values[0])
        except DataError as error:
            raise DataError(
                f"The response {frame.terms.variables[0].text} is not numeric: {error}. "
                "Numbers stored as text must be converted first."
            ) from None


def _check_weights(frame: Frame) -> None:
    if frame.weights is not None and (negative := frame.kept(frame.weights < 0)).any():
        raise DataError(f"`weights` is negative in row {frame.index[int(negative.argmax())]}.")
