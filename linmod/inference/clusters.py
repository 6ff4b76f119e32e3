"""Reading the `cluster=` argument."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from linmod.arrays import Integers
from linmod.data import (
    Duration,
    Factor,
    Logical,
    Times,
    Value,
    Variables,
    has_long_numbers,
    length,
    missing,
    numbers,
    read,
    to_pandas,
)
from linmod.errors import DataError, LinmodError
from linmod.formula import absorbed_factors, read_terms
from linmod.language import Name, Node, mentioned, parse_formula
from linmod.models import Model
from linmod.rows import Partition, Rows


class Way(NamedTuple):
    """One way of clustering: by each combination of some expressions' or arrays' values."""

    parts: tuple[object, ...]
    # Only what the expressions mention, since this may travel to Dask's workers.
    scope: Variables
    argument: str = "cluster"

    @property
    def names(self) -> list[str]:
        names = [x.shown if isinstance(x, Node) else getattr(x, "name", None) for x in self.parts]
        return [x if isinstance(x, str) and x else "the given groups" for x in names]

    def crossed(self, other: Way) -> Way:
        return self._replace(parts=self.parts + other.parts)

    def codes(self, rows: Partition) -> tuple[Integers, pd.Index]:
        """The code of each row's cluster, and the label of each code."""
        name = "^".join(x.shown if isinstance(x, Node) else "" for x in self.parts)
        absorbed = dict(zip(rows.frame.terms.absorbed, rows.frame.groups, strict=True))
        if name in absorbed:  # The fit has grouped the rows already.
            return absorbed[name]
        keys = [_keys(rows, part, self.scope, self.argument) for part in self.parts]
        codes, labels = cast(tuple[Integers, pd.Index], keys[0].factorize())
        if len(keys) == 1:
            return codes, labels
        for key in keys[1:]:
            inner, levels = key.factorize()
            codes, distinct = pd.factorize(codes * len(levels) + inner)
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        return codes, pd.MultiIndex.from_arrays([key[examples] for key in keys])


def read_ways(model: Model, cluster: object, scope: Variables) -> tuple[Model, list[Way]]:
    """Each way of clustering, and the model with the columns that they name."""
    ways = _parts(model.rows, cluster)
    if not ways:
        raise LinmodError("cluster has no columns. Give one for each way of clustering.")
    model, whole = read_grouping(model, "cluster", tuple(chain(*ways)), scope)
    return model, [whole._replace(parts=way) for way in ways]


def read_grouping(
    model: Model, argument: str, parts: tuple[object, ...], scope: Variables
) -> tuple[Model, Way]:
    """The groups that some expressions or arrays make, and the model with the columns named."""
    used = mentioned([part for part in parts if isinstance(part, Node)], scope)
    return model.also_reading(argument, parts, scope), Way(parts, used, argument)


def cluster_description(ways: Sequence[Way], counts: Sequence[int], kind: str) -> str:
    pairs = zip(ways, counts, strict=False)
    each = " and ".join(f"{':'.join(way.names)} ({count:,} clusters)" for way, count in pairs)
    return f"{kind}, clustered by {each}"


def check_cluster_count(count: int) -> None:
    if count < 2:
        raise DataError("There must be at least two clusters.")


def _parts(rows: Rows, cluster: object) -> list[tuple[object, ...]]:
    if isinstance(cluster, pd.DataFrame):
        return [(column,) for _, column in cluster.items()]
    if isinstance(cluster, list | tuple) and 0 < len(cluster) < min(rows.tally.rows, 4):
        return [way for each in cluster for way in _parts(rows, each)]
    if not isinstance(cluster, str):
        return [(cluster,)]
    if cluster in rows.column_names():
        return [(Name(cluster),)]
    formula = parse_formula(cluster if "~" in cluster else f"~{cluster}")
    if formula.left is None and any(x.is_chain("^") for x in formula.right.walk()):
        return list(absorbed_factors(formula.right))  # fixest's a^b.
    terms = read_terms(formula)
    if terms.has_response or not terms.terms:
        raise LinmodError('cluster must name columns, as in "firm", "firm + year" or "state:year".')
    return [tuple(terms.variables[at] for at in term) for term in terms.terms]


def _keys(rows: Partition, way: object, scope: Variables, argument: str) -> pd.Index:
    """The cluster of each of the model's rows."""
    value = _on_rows(rows, way, scope)
    if (absent := missing(value)).any():
        row = rows.frame.index[int(absent.argmax())]
        raise DataError(f"The {argument.replace('by', 'group')} is missing in row {row}.")
    if isinstance(value, Factor):
        return pd.CategoricalIndex(pd.Categorical.from_codes(value.codes, pd.Index(value.levels)))
    if isinstance(value, Logical | Times | Duration):
        return cast(pd.Index, pd.Index(to_pandas(value)))
    keys = np.asarray(value) if isinstance(value, np.ndarray) else numbers(value)
    if keys.ndim > 1:
        raise DataError("Give several ways of clustering as a frame, or a list of arrays.")
    if keys.dtype.kind == "f" and has_long_numbers(keys):
        raise DataError("The clusters' numbers are too long to tell apart: make them text.")
    return pd.Index(keys)


def _on_rows(rows: Partition, way: object, scope: Variables) -> Value:
    if isinstance(way, Node):
        return rows.evaluate(way, scope)
    frame, value = rows.frame, read("cluster", way)
    # It may cover just the rows that the model used.
    labelled = not isinstance(way, pd.Series) or way.index.equals(frame.index)
    if labelled and length(value) == frame.size != frame.table.size:
        return value
    value = frame.table.aligned("cluster", way)
    frame.table.check_length("cluster", value)
    return frame.kept(value)
