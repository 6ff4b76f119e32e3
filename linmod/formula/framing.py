"""Making the model frame, as R's `model.frame`: variables, weights, subset and missing values."""

from collections.abc import Mapping, Sequence

import numpy as np

from linmod.arrays import Floats
from linmod.data import Duration, Factor, Logical, Value, as_factor, numbers
from linmod.errors import DataError
from linmod.formula.extras import Extra, choose_rows, extra_value
from linmod.formula.frame import Frame, find_missing, listed, missing_counts, named_values
from linmod.formula.terms import Terms
from linmod.language import Evaluator, Node


def evaluate_frame(
    terms: Terms,
    evaluator: Evaluator,
    extras: Mapping[str, Extra | None],
    na_action: str,
    predicting: bool = False,
) -> Frame:
    """Evaluate the variables and the `subset`, `weights` and `offset` in `extras`.

    Transforms see every row. Then the subset applies, and then incomplete rows go.
    """
    wanted: Sequence[int] = range(len(terms.variables))
    if predicting:
        wanted = sorted({*terms.predictors, *terms.offsets, *terms.grouping})
    table = evaluator.table
    with np.errstate(all="ignore"):
        values = {at: _variable(terms, at, evaluator) for at in wanted}
        weights = _numeric_extra("weights", extras.get("weights"), evaluator)
        offset = _numeric_extra("offset", extras.get("offset"), evaluator)
        chosen = undecided = None
        if (subset := extras.get("subset")) is not None:
            chosen, undecided = choose_rows(subset, extra_value("subset", subset, evaluator), table)
        named = named_values(terms, values, weights, offset)
        may_be_infinite = named if predicting else terms.removed
        missing_values = find_missing(named, table, chosen, undecided, may_be_infinite)
    if missing_values and na_action == "fail":
        where = listed(missing_counts(missing_values))
        raise DataError(f'There are missing values in {where}, and na_action is "fail".')
    table.settled = True
    for at, value in values.items():
        if isinstance(value, Logical) and at >= terms.has_response:
            values[at] = as_factor(value)
    complete = ~np.logical_or.reduce(list(missing_values.values())) if missing_values else None
    nodes = tuple(given for given in extras.values() if isinstance(given, Node))
    frame = Frame(terms, table, evaluator.state, values, weights, offset, chosen, complete, nodes)
    if not predicting and weights is not None and (negative := frame.kept(weights < 0)).any():
        raise DataError(f"`weights` is negative in row {frame.index[int(negative.argmax())]}.")
    return frame


def _variable(terms: Terms, at: int, evaluator: Evaluator) -> Value:
    if terms.absorbed and at in terms.identifiers:
        return evaluator.identifier(terms.variables[at])
    value = evaluator.variable(terms.variables[at])
    # As a variable of the model, a duration or a long integer is just a number.
    return numbers(value) if isinstance(value, Duration | np.ma.MaskedArray) else value


def _numeric_extra(name: str, given: Extra | None, evaluator: Evaluator) -> Floats | None:
    if given is None:
        return None
    value = extra_value(name, given, evaluator)
    evaluator.table.check_length(name, value)
    if isinstance(value, Factor) or numbers(value).size != evaluator.table.size:
        raise DataError(f"`{name}` must be one numeric column.")
    return numbers(value).reshape(-1)
