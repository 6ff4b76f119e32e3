"""What each term adds to those before it, which a solution's effects already hold."""

from bisect import bisect_left
from typing import NamedTuple

from linmod.arrays import Floats, Integers
from linmod.formula import Design


class Squares(NamedTuple):
    """What a term adds to a model."""

    total: float
    df: int


def sequential_squares(design: Design, kept: Integers, effects: Floats) -> dict[str, Squares]:
    """`effects` has an entry for each of the `kept` columns, which are those not aliased."""
    columns, squares = kept.tolist(), (effects**2).tolist()
    edges = [
        (bisect_left(columns, x.start), bisect_left(columns, x.stop)) for x in design.term_columns
    ]
    return {
        label: Squares(sum(squares[start:stop]), stop - start)
        for label, (start, stop) in zip(design.terms.labels, edges, strict=True)
    }
