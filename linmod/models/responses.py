"""The names of a fit's responses, and taking one from several."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from linmod.data import Matrix, numbers
from linmod.formula import Frame
from linmod.labels import labels
from linmod.language import Call, Constant, Formula, Name, Node
from linmod.rows import Partition


def response_nodes(frame: Frame) -> list[Node]:
    """Each response under R's name for it: its text, if `cbind` has no names to give."""
    left, value = frame.terms.variables[0], frame.values[0]
    if not isinstance(value, Matrix) or len(value.values) == 1:
        return [left]
    if not value.names and (listed := _listed(left, len(value.values))):
        return [Name(node.text) for node in listed]
    names = value.names or [""] * len(value.values)
    return [Name(name or f"Y{at + 1}") for at, name in enumerate(names)]


def by_responses(responses: Iterable[str], names: Collection[str]) -> pd.Index:
    """R's labels for each of some coefficients of each response."""
    return labels([f"{response}:{name}" for response in responses for name in names])


def _listed(left: Node, count: int) -> list[Node]:
    """The arguments of `cbind`, if there is one for each response."""
    bound = isinstance(left, Call) and left.function == "cbind"
    return list(left.children) if bound and len(left.children) == count else []


def only_response(column: int, rows: Partition) -> Partition:
    """Rows with several responses as rows with one of them."""
    frame, old = rows.frame, rows.frame.terms
    # So that a refit can evaluate it, the response stays an expression on the data.
    left = old.variables[0]
    listed = _listed(left, rows.responses)
    node = listed[column] if listed else Call("column", [("", left), ("", Constant(column + 1.0))])
    variables = (node, *old.variables[1:])
    terms = replace(old, formula=Formula(node, old.formula.right), variables=variables)
    frame = replace(frame.with_values({0: numbers(frame.values[0])[column]}), terms=terms)
    return Partition(replace(rows.design, terms=terms), frame)
