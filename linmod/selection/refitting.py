"""Refitting a model with changes."""

from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from linmod.data import (
    Data,
    Overlap,
    RowValues,
    Table,
    Variables,
    as_table,
    caller_scope,
    same_values,
)
from linmod.errors import DataError, LinmodError
from linmod.formula import (
    Arguments,
    ContrastsFor,
    Extra,
    Frame,
    Given,
    NaAction,
    Same,
    on_all_rows,
    read_arguments,
)
from linmod.inference import under_covariance
from linmod.language import Node, mentioned, parse_formula
from linmod.models import (
    Absorbed,
    FamilyName,
    Fit,
    Generalized,
    LinkName,
    Stratified,
    family_call,
    family_named,
    held_model,
    updated_with_strata,
    without_error_term,
)
from linmod.rows import is_partitioned, read_rows


def update[AnyFit: Fit](
    fit: AnyFit,
    formula: str | None = None,
    *,
    data: Data | None = None,
    subset: RowValues | Same | None = Same.AS_BEFORE,
    weights: RowValues | Same | None = Same.AS_BEFORE,
    na_action: NaAction | Same = Same.AS_BEFORE,
    contrasts: ContrastsFor | Same | None = Same.AS_BEFORE,
    offset: RowValues | Same | None = Same.AS_BEFORE,
    tol: float | Same = Same.AS_BEFORE,
    family: FamilyName | None = None,
    link: LinkName | None = None,
    env: Variables | None = None,
) -> AnyFit:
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
    family, link
        As in `glm`, for a fit from it. A new family brings its default link.

    Returns
    -------
    LinearModel

    Examples
    --------
    >>> update(lm("Volume ~ Girth", trees), "log(.) ~ . + Height").call
    'lm(formula = log(Volume) ~ Girth + Height, data = trees)'
    """
    model, scope = held_model(fit), caller_scope(env)
    old, terms, written = model.rows, model.rows.design.terms, model.spec.written
    state = old.frame.state  # First, so that a loaded model says that it has no rows.
    arguments = read_arguments(
        scope,
        old.arguments,
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        contrasts=contrasts,
        na_action=na_action,
        tol=tol,
    )
    if family is not None or link is not None:
        if not isinstance(model, Generalized):
            raise LinmodError("family= and link= update a fit from glm(). Call glm itself.")
        chosen = family_named(family or model.family.name, link)
        model = model.with_family(chosen)
        arguments = arguments.showing(family=family_call(chosen, link))
    options = {"subset": subset, "weights": weights, "offset": offset}
    new = {name: x for name, x in arguments.extras.items() if options[name] is not Same.AS_BEFORE}
    changes = [given for given in new.values() if isinstance(given, Node)]
    if formula is not None:
        changes.append((change := parse_formula(formula)).node)
        if isinstance(model, Stratified):
            written, terms = updated_with_strata(written, terms, change)
        else:
            terms = terms.updated(change)
            written = terms.formula
    # Look up afresh the constants and functions that the change mentions, but not the data.
    state = state.forgetting(set(mentioned(changes, scope)))
    if data is None:
        rows = old.reread(terms, _with_own_results(arguments, new, old.frame), scope, state)
    else:
        nodes, table = [*terms.variables, *arguments.expressions()], data
        if not is_partitioned(data):
            kept = {name: x for name, x in arguments.extras.items() if name not in new}
            table = as_table(data)
            _check_arrays(old.frame.table, kept, mentioned(nodes, scope), Table(table))
        state = state.for_other_data().restricted_to(nodes)
        rows = read_rows(without_error_term(written), table, arguments, scope, state)
    if contrasts is not Same.AS_BEFORE:
        arguments.check_contrasts(rows.frame)
    refitted = type(fit)(model.refit(written, rows))
    return under_covariance(refitted, model.asked) if isinstance(model, Absorbed) else refitted


def _with_own_results(arguments: Arguments, new: Mapping[str, Extra], frame: Frame) -> Arguments:
    """The arguments, with arrays such as the fit's residuals padded to all the data's rows."""
    arrays = {name: given.array for name, given in new.items() if isinstance(given, Given)}
    whole = {name: Given(on_all_rows(name, array, frame)) for name, array in arrays.items()}
    return arguments._replace(extras={**arguments.extras, **whole})


def _check_arrays(old: Table, kept: Mapping[str, Extra], scope: Variables, new: Table) -> None:
    """An array or a mask that was made for the fit's rows says nothing of others."""
    arrays = {name: extra.array for name, extra in kept.items() if isinstance(extra, Given)}
    for name in (old.outside.keys() & scope.keys()) - new.keys.keys():
        with suppress(LinmodError):  # If it no longer fits the old rows, it was made anew.
            if same_values(old.aligned(name, scope[name]), old.outside[name]):
                arrays[name] = scope[name]
    if not arrays:
        return
    shared = Overlap(old, new)
    known = len(set(shared.new_rows.tolist())) == len(new.index) and shared.are_same_rows()
    for name, array in arrays.items():
        by_label = isinstance(array, pd.Series | pd.Index)
        if not (known and (by_label or new.index.equals(old.index))):
            way_out = f"Give {name}= again" if name in kept else "Make it a column of the data"
            raise DataError(f"`{name}` was an array for the old rows. {way_out} for the new ones.")
