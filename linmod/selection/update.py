"""Refitting a model with changes."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

import pandas as pd

from linmod.errors import DataError, LinmodError
from linmod.formula.current import are_same_rows, overlap
from linmod.formula.parse import parse_formula
from linmod.formula.source import Table, as_table, is_dask
from linmod.formula.syntax import Node
from linmod.formula.terms import updated
from linmod.formula.values import same_values
from linmod.model.arguments import Given, on_all_rows, read_arguments
from linmod.model.fit import Fit, Model, check_fit
from linmod.model.fitting import fit_rows
from linmod.model.rows import Rows, check_contrasts
from linmod.model.scope import caller_scope, mentioned
from linmod.sources import read_source


class Same(Enum):
    """Marks an argument that was not given, since None removes the fit's."""

    AS_BEFORE = 0

    def __repr__(self) -> str:
        return "as before"


def update(
    fit: Model,
    formula: str | None = None,
    *,
    data: Any = None,
    subset: Any = Same.AS_BEFORE,
    weights: Any = Same.AS_BEFORE,
    na_action: str | Same = Same.AS_BEFORE,
    contrasts: Mapping[str, Any] | Same | None = Same.AS_BEFORE,
    offset: Any = Same.AS_BEFORE,
    tol: float | Same = Same.AS_BEFORE,
    env: Mapping[str, Any] | None = None,
) -> Model:
    """Refit a model with another formula or other arguments, as R's ``update``.

    Parameters
    ----------
    fit : LinearModel
    formula : str, optional
        A dot stands for that side of the fit's formula, as in ``". ~ . + z"``.
    data : frame or mapping, optional
        The default is the fit's rows. The columns that it used are as they stood then, and
        any others as they stand now.
    subset, weights, na_action, contrasts, offset, tol, env
        As in `lm`. None removes the fit's subset, weights, contrasts or offset. The fit's own
        per-row results will do, though they lack the rows that it dropped.

    Returns
    -------
    LinearModel

    Examples
    --------
    >>> update(lm("Volume ~ Girth", trees), "log(.) ~ . + Height").call
    'lm(formula = log(Volume) ~ Girth + Height, data = trees)'
    """
    scope, terms, written = caller_scope(env), check_fit(fit).terms, fit.written
    options = {"subset": subset, "weights": weights, "offset": offset, "contrasts": contrasts}
    options |= {
        "na_action": na_action,
        "tol": tol,
        "data": Same.AS_BEFORE if data is None else data,
    }
    given = {name: value for name, value in options.items() if value is not Same.AS_BEFORE}
    arguments, memory = read_arguments(given, scope, fit.arguments), fit.source.frame.memory
    if data is None and isinstance(fit.source, Rows):
        own = {
            name: Given(on_all_rows(name, extra.array, fit.source.frame))
            for name, extra in arguments.extras.items()
            if name in given and isinstance(extra, Given)
        }
        arguments = arguments._replace(extras={**arguments.extras, **own})
    changes = [node for name in given if isinstance(node := arguments.extras.get(name), Node)]
    if formula is not None:
        changes.append(parse_formula(formula).node)
        terms = updated(terms, parse_formula(formula))
        written = terms.formula
    # Constants and functions that the change mentions have today's values. Data keep the fit's.
    memory = memory.forgetting(set(mentioned(changes, scope)))
    if data is None:
        source = fit.source.with_terms(terms, arguments, scope, memory)
    else:
        nodes = [*terms.variables, *arguments.expressions()]
        data = data if is_dask(data) else as_table(data)
        kept = {name: x for name, x in arguments.extras.items() if name not in given}
        if not is_dask(data):
            _check_arrays(fit, kept, mentioned(nodes, scope), Table(data))
        memory = memory.for_other_data().restricted_to(nodes)
        source = read_source(written.node.text, data, arguments, scope, memory)
    if "contrasts" in given:
        check_contrasts(source.frame, arguments)
    return fit_rows(type(fit), written, arguments, source)


def _check_arrays(fit: Fit, kept: Mapping[str, Any], scope: Mapping[str, Any], new: Table) -> None:
    """An array or a mask that was made for the fit's rows says nothing of others."""
    old, memory = fit.source.frame.table, fit.source.frame.memory
    arrays = {name: extra.array for name, extra in kept.items() if isinstance(extra, Given)}
    for name in (memory.outside.keys() & memory.inputs.keys() & scope.keys()) - new.keys.keys():
        with suppress(LinmodError):  # If it no longer fits the old rows, it was made anew.
            if same_values(old.aligned(name, scope[name]), memory.outside[name]):
                arrays[name] = scope[name]
    if not arrays:
        return
    shared = overlap(old, new)
    known = len(set(shared.new.tolist())) == len(new.index) and are_same_rows(old, new, shared)
    for name, array in arrays.items():
        by_label = isinstance(array, pd.Series | pd.Index)
        if not (known and (by_label or new.index.equals(old.index))):
            way_out = f"Give {name}= again" if name in kept else "Make it a column of the data"
            raise DataError(f"`{name}` was an array for the old rows. {way_out} for the new ones.")
