"""The arguments of `lm`, checked, and the `Call:` line that shows them."""

from collections.abc import Mapping, Set, Sized
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod import datasets
from linmod.errors import DataError, LinmodError, check_choice
from linmod.formula.contrasts import Custom, Family, read_contrasts
from linmod.formula.frame import Frame
from linmod.formula.parse import parse
from linmod.formula.source import Table, read
from linmod.formula.syntax import Call, Literal, Name, Node
from linmod.formula.values import Logical, Value, numbers
from linmod.model.scope import name_of

DEFAULT_TOL = 1e-7
_ORDER = ("data", "subset", "weights", "na.action", "contrasts", "offset", "tol")


class Arguments(NamedTuple):
    """All that `lm` was given but the formula and the data.

    `extras` holds the subset, weights and offset. `shown` is what the call prints.
    """

    extras: Mapping[str, Any]
    na_action: str
    contrasts: Mapping[str, Family | Custom]
    tol: float
    shown: Mapping[str, Node | None]

    def call(self, formula: Node) -> Call:
        shown = [(name, node) for name in _ORDER if (node := self.shown.get(name))]
        return Call("lm", [("formula", formula), *shown])

    def expressions(self) -> list[Node]:
        """The subset, weights and offset that were given as text."""
        return [given for given in self.extras.values() if isinstance(given, Node)]

    def namesake(self, scope: Mapping[str, Any]) -> object:
        """What the name of the data now stands for."""
        shown = self.shown.get("data")
        return scope.get(shown.name) if isinstance(shown, Name) else None


_DEFAULT = Arguments({}, "omit", {}, DEFAULT_TOL, {})


def read_arguments(
    given: Mapping[str, Any], scope: Mapping[str, Any], old: Arguments = _DEFAULT
) -> Arguments:
    """Check the `given` arguments, which replace those of `old`. None removes one."""
    extras, shown = dict(old.extras), dict(old.shown)
    na_action, tol = given.get("na_action", old.na_action), given.get("tol", old.tol)
    if not (isinstance(na_action, str) and na_action == old.na_action):
        check_choice("na_action", na_action, ("omit", "exclude", "fail"))
        shown["na.action"] = None if na_action == "omit" else Name(f"na.{na_action}")
    if tol is not old.tol:
        if not (isinstance(tol, float | int | np.floating) and 0 <= tol < 1):
            raise LinmodError(f"tol must be a small number, such as 1e-7, not {tol!r}.")
        shown["tol"] = None if tol == DEFAULT_TOL else Literal(float(tol))
    contrasts = old.contrasts
    if "contrasts" in given:
        contrasts, shown["contrasts"] = _contrasts(given["contrasts"], scope)
    if (data := given.get("data")) is not None:
        shown["data"] = Name(name_of(data, scope) or datasets.name_of(data) or "data")
    for name in ("subset", "weights", "offset"):
        if isinstance(value := given.get(name), str):
            extras[name] = shown[name] = parse(value)
        elif value is not None:
            extras[name], shown[name] = Given(value), _shown_array(name, value, scope)
        elif name in extras and name in given:
            del extras[name], shown[name]
    return Arguments(extras, na_action, contrasts, float(tol), shown)


class Given:
    """An array given as the subset, the weights or the offset. It keeps its own copy."""

    def __init__(self, array: Any) -> None:
        if isinstance(array, pd.Index):
            self.array: Any = array
        else:
            self.array = array.copy() if hasattr(array, "copy") else array

    def __call__(self, name: str, table: Table) -> Value:
        if name != "subset":
            return table.aligned(name, self.array)
        if not _is_flat(self.array):
            raise DataError("`subset` must be one mask, or one list of row labels.")
        value = read(name, self.array)
        if isinstance(value, Logical):
            return table.aligned(name, self.array)
        return self._row_numbers(table, isinstance(value, np.ndarray))

    def _row_numbers(self, table: Table, numeric: bool) -> Value:
        """A subset that lists rows does so by their labels, as `.loc` does."""
        labels, index = (
            pd.Index(list(self.array) if isinstance(self.array, Set) else self.array),
            table.index,
        )
        if numeric and len(labels) == len(index) > 2 and labels.isin([0, 1]).all():
            raise DataError("`subset` holds only 0 and 1. To use it as a mask, make it boolean.")
        by_position = numeric and not isinstance(self.array, pd.Index)
        if not index.is_unique or (by_position and not index.equals(pd.RangeIndex(len(index)))):
            raise DataError(
                "With this index, it is not clear which rows `subset` lists. "
                "Pass a boolean mask, such as data.index.isin(labels)."
            )
        positions = index.get_indexer(labels)
        if (positions < 0).any():
            raise DataError(
                f"`subset` lists the row {labels[positions < 0][0]}, which is not there."
            )
        return positions + 1


def _is_flat(array: Any) -> bool:
    if isinstance(array, list | tuple):  # A tuple in a list is a label of a MultiIndex.
        return not any(isinstance(item, list | np.ndarray | pd.Series) for item in array[:1])
    return isinstance(array, Sized) and len(getattr(array, "shape", "1")) == 1


def on_all_rows(name: str, array: Any, frame: Frame) -> Any:
    """A fit's own per-row result, spread over its data. Rows that it lacks stay out of the fit."""
    if frame.rows is None and frame.weights is None:
        return array
    value = read(name, array) if isinstance(array, pd.Series | np.ndarray) else None
    if not isinstance(value, Logical if name == "subset" else np.ndarray):
        return array
    size, index = frame.table.size or 0, frame.table.index
    for rows in frame.result_rows():
        labelled = isinstance(array, pd.Series) or len(rows) != size
        if labelled and len(rows) == len(array) and _has_labels(array, index[rows]):
            whole = np.full(size, 0.0 if name == "subset" else np.nan)
            whole[rows] = numbers(value)
            spread = whole == 1 if name == "subset" else whole
            return spread if frame.table.labels is None else pd.Series(spread, index)
    return array


def _has_labels(array: Any, index: pd.Index) -> bool:
    return not isinstance(array, pd.Series) or array.index.equals(index)


def _shown_array(argument: str, array: Any, scope: Mapping[str, Any]) -> Node:
    own = array.name if isinstance(array, pd.Series) and argument != "subset" else None
    return Name(name_of(array, scope) or (own if isinstance(own, str) else argument))


def _contrasts(given: Any, scope: Mapping[str, Any]) -> tuple[dict[str, Any], Node | None]:
    if given is None:
        return {}, None
    if not isinstance(given, Mapping):
        raise LinmodError('contrasts must map factors to contrasts, as in {"g": "contr.sum"}.')
    shown = [
        (
            str(name),
            Literal(value) if isinstance(value, str) else _shown_array("matrix", value, scope),
        )
        for name, value in given.items()
    ]
    return {str(name): read_contrasts(value) for name, value in given.items()}, Call("list", shown)
