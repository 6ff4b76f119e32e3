"""The values at which a reference grid holds each of the data's variables."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Floats
from linmod.data import (
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    length,
    like,
    missing,
    numbers,
    read,
    take,
    to_number,
)
from linmod.errors import LinmodError, did_you_mean, some
from linmod.language import Evaluator, Node, is_plain, same_kind
from linmod.models import Model
from linmod.rows import Partition

# A look at this many rows rules out most patterns, and saves a pass over the rest.
GLANCE = 500


@dataclass(frozen=True, eq=False)
class Predictor:
    """A variable and its values in the grid.

    It is one of the data's, such as the `x` of `log(x)`, or a derived factor such as `cut(x, 3)`.
    """

    node: Node
    values: Value
    is_factor: bool
    extent: float = 0.0  # The range of a covariate.
    step: float = 0.0  # What is added to its values, to find a slope.
    is_counted: bool = False  # Whether its values are among the data's few, and so have counts.

    @property
    def size(self) -> int:
        return length(self.values)

    @property
    def is_measured(self) -> bool:
        return isinstance(self.values, np.ndarray | Times | Duration) and not self.is_factor

    @cached_property
    def labels(self) -> list[str]:
        if isinstance(self.values, Matrix):
            return ["mean"]
        factor = as_factor(self.values)
        return [factor.levels[code] for code in factor.codes.tolist()]


class _Seen(NamedTuple):
    """One partition's values of a variable: all that are distinct, or only the extremes."""

    values: Value
    is_all: bool = True
    total: Floats | float = 0.0
    present: int = 0


def columns_of(rows: Partition, nodes: Iterable[Node]) -> Iterable[Value]:
    """Inputs or derived factors on the model's rows, one at a time."""
    frame = rows.frame
    evaluator = Evaluator(frame.table, {}, frame.state)
    derived = {frame.terms.variables[at].text: x for at, x in frame.values.items()}
    for node in nodes:
        is_read = frame.state.is_variable(node)
        value = frame.kept(evaluator.name(node) if is_read else derived[node.text])
        yield as_factor(value) if isinstance(value, Logical) else value


def binned_factors(model: Model) -> dict[int, set[str]]:
    """The factors that put several numbers in one level, as `cut(x, 3)` does, and those inputs.

    As in emmeans, a condition such as `x > 1` is not one: its x is an ordinary covariate.
    """
    frame, binned = model.rows.frame, {}
    for at, inputs in _derived_factors(model).items():
        numeric = {x for x in inputs if not isinstance(frame.state.inputs[x], Factor | Logical)}
        if numeric and frame.factor(at).origin != "logical" and _merges(model, at, inputs):
            binned[at] = numeric
    return binned


def regrouped_factors(model: Model) -> set[int]:
    """The derived factors whose levels are not just the values of one input under new names."""
    derived = _derived_factors(model).items()
    return {at for at, inputs in derived if len(inputs) != 1 or _merges(model, at, inputs)}


def _derived_factors(model: Model) -> dict[int, dict[str, Node]]:
    """The inputs of each factor that the formula makes."""
    variables = model.terms.variables
    return {
        at: model.rows.frame.state.inputs_of([variables[at]])
        for at, shape in model.design.shapes.items()
        if shape.is_factor and not is_plain(variables[at])
    }


def _merges(model: Model, at: int, inputs: Mapping[str, Node]) -> bool:
    """Whether a factor's inputs have more combinations than it has levels."""
    levels = len(model.design.shapes[at].names)
    parts = model.rows.collect(partial(_distinct, nodes=list(inputs.values()), most=levels + 1))
    return len(pd.DataFrame(np.vstack(parts)).drop_duplicates()) > levels


def _distinct(rows: Partition, nodes: list[Node], most: int) -> Floats:
    """Up to `most` distinct rows of some variables."""
    table = pd.DataFrame(np.vstack([_array(value) for value in columns_of(rows, nodes)]).T)
    found = table.head(GLANCE).drop_duplicates()
    return (table.drop_duplicates() if len(found) < most else found).head(most).to_numpy()


def predictors_in(
    model: Model, variables: Iterable[int], derived: Collection[int]
) -> dict[str, Node]:
    """The inputs of some of the model's variables. Those in `derived` stand for themselves."""
    nodes: dict[str, Node] = {}
    state = model.rows.frame.state
    for at in variables:
        node = model.terms.variables[at]
        nodes.update({node.text: node} if at in derived else state.inputs_of([node]))
    return nodes


def find_predictors(
    model: Model, derived: Collection[int], binned: Collection[int]
) -> dict[str, Predictor]:
    """As in emmeans, a factor takes each level, and a covariate its mean or its two values.

    The k of `factor(k)` is a factor, but the x of a `binned` one is a covariate.
    """
    terms, frame = model.terms, model.rows.frame
    used = sorted({*terms.predictors, *terms.offsets})
    nodes = predictors_in(model, used, derived)
    factors = {
        at for at in used if isinstance(x := frame.values[at], Factor) and x.origin != "logical"
    }
    coerced = set(predictors_in(model, factors.difference(binned), derived))
    parts = model.rows.collect(partial(_survey, nodes=nodes, coerced=coerced))
    return {
        name: _predictor(node, [part[at] for part in parts if part], name in coerced)
        for at, (name, node) in enumerate(nodes.items())
    }


def _survey(rows: Partition, nodes: Mapping[str, Node], coerced: set[str]) -> list[_Seen]:
    columns = zip(nodes, columns_of(rows, nodes.values()), strict=True)
    return [_look(value, name in coerced) for name, value in columns] if rows.size else []


def _look(value: Value, coerced: bool) -> _Seen:
    if isinstance(value, Factor):
        return _Seen(replace(value, codes=np.flatnonzero(value.counts())))
    total = numbers(value).sum(axis=-1)
    if np.isnan(total).any():  # Such as the x of is.na(x).
        value = take(value, np.flatnonzero(~missing(value)))
        total = numbers(value).sum(axis=-1)
    if isinstance(value, Matrix):
        return _Seen(replace(value, values=np.zeros((len(total), 0))), False, total, length(value))
    x = _array(value)
    is_all = coerced or len(np.unique(x[:GLANCE])) <= 2
    distinct = np.unique(x) if is_all else x[:0]
    if not is_all or (len(distinct) > 2 and not coerced):
        is_all, distinct = False, np.array([x.min(), x.max()])
    return _Seen(like(value, distinct), is_all, total, len(x))


def _predictor(node: Node, parts: list[_Seen], coerced: bool) -> Predictor:
    first = parts[0].values
    total = np.asarray(sum(part.total for part in parts))
    count = sum(part.present for part in parts)
    if isinstance(first, Matrix):
        return Predictor(node, replace(first, values=(total / count)[:, None]), False)
    distinct = np.unique(np.concatenate([_array(part.values) for part in parts]))
    if isinstance(first, Factor) or coerced:
        return Predictor(node, like(first, distinct), True, is_counted=True)
    keep = len(distinct) <= 2 and all(part.is_all for part in parts)
    values = distinct if keep else np.array([total / count])
    extent = float(np.ptp(distinct.astype(float)))
    return Predictor(node, like(first, values), False, extent, is_counted=keep)


def _array(value: Value) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    return value.codes if isinstance(value, Factor) else value.values


def check_predictor(name: str, predictors: Mapping[str, Predictor]) -> None:
    if name not in predictors:
        advice = did_you_mean(name, predictors) or "The model has none."
        raise LinmodError(f"{name!r} is not a factor or covariate of the model. {advice}")


def read_at(at: object) -> Mapping[str, object]:
    if not isinstance(at, Mapping | None):
        raise LinmodError('at must map variables to values, as in {"x": 10}.')
    return at or {}


def held_at(predictors: Mapping[str, Predictor], at: Mapping[str, object]) -> dict[str, Predictor]:
    """The predictors, with the values that the user chose for some."""
    result = dict(predictors)
    for name, given in at.items():
        check_predictor(name, predictors)
        value = read(name, given)
        if not length(value) or missing(value).any():
            raise LinmodError(f"at needs one or more values of {name}, and none may be missing.")
        result[name] = new = _chosen(name, predictors[name], value)
        if len(set(new.labels)) < new.size:
            raise LinmodError(f"at repeats a value of {name}. Give each once.")
    return result


def _chosen(name: str, predictor: Predictor, value: Value) -> Predictor:
    if predictor.is_factor:
        wanted = replace(predictor, values=value).labels
        places = {level: at for at, level in enumerate(predictor.labels)}
        if isinstance(value, np.ndarray):  # 100000 and 1e+05 are one level.
            spelt = {to_number(level): level for level in places}
            wanted = [spelt.get(to_number(level), level) for level in wanted]
        unknown = [level for level in wanted if level not in places]
        if not unknown:
            positions = np.array([places[level] for level in wanted])
            return replace(predictor, values=take(predictor.values, positions))
        if isinstance(predictor.values, Factor):
            advice = did_you_mean(unknown[0], places)
            raise LinmodError(f"{name} has no level {some(unknown)} in the fit's rows. {advice}")
    chosen = replace(predictor, values=same_kind(name, value, predictor.values))
    is_counted = predictor.is_counted and {*chosen.labels} <= {*predictor.labels}
    return replace(chosen, is_counted=is_counted)
