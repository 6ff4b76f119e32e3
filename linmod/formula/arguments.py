"""The arguments of `lm`, checked, and the `Call:` line that shows them."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod import datasets
from linmod.data import Factor, Variables, name_of
from linmod.errors import DataError, LinmodError, check_choice, did_you_mean, warn
from linmod.formula.contrasts import Custom, Family, read_contrasts
from linmod.formula.extras import Extra, Given
from linmod.formula.frame import Frame, listed
from linmod.language import Call, Constant, Name, Node, parse

DEFAULT_TOL = 1e-7
NaAction = Literal["omit", "exclude", "fail"]
type ContrastsFor = Mapping[str, str | ArrayLike]

# R's call lists the arguments in the order of the function's own.
_ORDER = ("data", "subset", "weights", "na.action", "contrasts", "offset", "tol")
_GLM_ORDER = ("family", "data", "weights", "subset", "na.action", "start", "offset", "contrasts")


class Same(Enum):
    """Marks an argument that was not given, since None removes the fit's."""

    AS_BEFORE = 0

    def __repr__(self) -> str:
        return "as before"


class Arguments(NamedTuple):
    """All that `lm` was given but the formula and the data.

    `extras` holds the subset, weights and offset. `shown` is what the call prints.
    """

    extras: Mapping[str, Extra] = {}
    na_action: NaAction = "omit"
    contrasts: Mapping[str, Family | Custom] = {}
    tol: float = DEFAULT_TOL
    shown: Mapping[str, Node | None] = {}

    def call(self, function: str, formula: Node) -> Call:
        order = dict.fromkeys([*(_GLM_ORDER if function == "glm" else _ORDER), *self.shown])
        shown = [(name, node) for name in order if (node := self.shown.get(name))]
        return Call(function, [("formula", formula), *shown])

    def showing(self, **shown: Node | None) -> Arguments:
        """With the arguments of one kind of model in the call."""
        return self._replace(shown={**self.shown, **shown})

    def expressions(self) -> list[Node]:
        """The subset, weights and offset that were given as text."""
        return [given for given in self.extras.values() if isinstance(given, Node)]

    def without_arrays(self) -> Arguments:
        """The arguments with an empty placeholder for each array."""
        extras = {key: x if isinstance(x, Node) else Given(None) for key, x in self.extras.items()}
        return self._replace(extras=extras) if extras else self

    def namesake(self, scope: Variables) -> object:
        """What the name of the data now stands for."""
        shown = self.shown.get("data")
        return scope.get(shown.name) if isinstance(shown, Name) else None

    def no_rows_error(self, counts: Mapping[str, int], omitted: int) -> DataError:
        """Why a model has no rows, given how many values each variable is missing."""
        if omitted:
            where = listed(counts, omitted)
            return DataError(f"No rows are left: each has a missing value, in {where}.")
        reason = "the subset picks none" if "subset" in self.extras else "the data has none"
        return DataError(f"There are no rows to fit: {reason}.")

    def check_contrasts(self, frame: Frame) -> None:
        """Contrasts for something that is not a factor of the model would be lost in silence."""
        for name in self.contrasts:
            factors = [known for known, value in frame.named().items() if isinstance(value, Factor)]
            if name in frame.table.keys and name not in frame.state.inputs:
                warn(f"variable {name!r} is absent, its contrast will be ignored")
            elif name not in factors:
                raise DataError(
                    f"There are contrasts for {name!r}, which is not a factor of the model. "
                    + did_you_mean(name, factors)
                )


def read_arguments(
    scope: Variables,
    old: Arguments = Arguments(),  # noqa: B008  (it is immutable)
    *,
    data: object = None,
    subset: object = Same.AS_BEFORE,
    weights: object = Same.AS_BEFORE,
    offset: object = Same.AS_BEFORE,
    contrasts: ContrastsFor | Same | None = Same.AS_BEFORE,
    na_action: NaAction | Same = Same.AS_BEFORE,
    tol: float | Same = Same.AS_BEFORE,
) -> Arguments:
    """Check the arguments, which replace those of `old`. None removes one."""
    extras, shown, coded = dict(old.extras), dict(old.shown), old.contrasts
    na_action = old.na_action if isinstance(na_action, Same) else na_action
    tol = old.tol if isinstance(tol, Same) else tol
    if na_action is not old.na_action:
        if isinstance(na_action, str):  # R's own names are "na.omit" and so on.
            na_action = cast(NaAction, na_action.removeprefix("na."))
        check_choice("na_action", na_action, get_args(NaAction))
        shown["na.action"] = None if na_action == "omit" else Name(f"na.{na_action}")
    if tol is not old.tol:
        if not (isinstance(tol, float | int | np.floating) and 0 <= tol < 1):
            raise LinmodError(f"tol must be a small number, such as 1e-7, not {tol!r}.")
        shown["tol"] = None if tol == DEFAULT_TOL else Constant(float(tol))
    if not isinstance(contrasts, Same):
        coded, shown["contrasts"] = _contrasts(contrasts, scope)
    if data is not None:
        shown["data"] = Name(name_of(data, scope) or datasets.name_of(data) or "data")
    for name, value in (("subset", subset), ("weights", weights), ("offset", offset)):
        if isinstance(value, str):
            extras[name] = shown[name] = parse(value)
        elif value is None:
            extras.pop(name, None)
            shown[name] = None
        elif value is not Same.AS_BEFORE:
            extras[name], shown[name] = Given(value), _shown_array(name, value, scope)
    return Arguments(extras, na_action, coded, float(tol), shown)


def _shown_array(argument: str, array: object, scope: Variables) -> Node:
    own = array.name if isinstance(array, pd.Series) and argument != "subset" else None
    return Name(name_of(array, scope) or (own if isinstance(own, str) else argument))


def _contrasts(given: object, scope: Variables) -> tuple[dict[str, Family | Custom], Node | None]:
    if given is None:
        return {}, None
    if not isinstance(given, Mapping):
        raise LinmodError('contrasts must map factors to contrasts, as in {"g": "contr.sum"}.')
    shown = [
        (str(name), Constant(x) if isinstance(x, str) else _shown_array("matrix", x, scope))
        for name, x in given.items()
    ]
    return {str(name): read_contrasts(value) for name, value in given.items()}, Call("list", shown)
