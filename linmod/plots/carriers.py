"""What runs along x when a plot has a panel for each of a model's variables or terms."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.data import Factor, Matrix, Value, numbers, take
from linmod.formula import Terms
from linmod.language import parse_formula
from linmod.means import columns_of
from linmod.plots.canvas import level_ticks
from linmod.plots.levels import check_boxes
from linmod.plots.marks import coordinates
from linmod.rows import Partition

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Carrier(NamedTuple):
    """A factor, or one number or date for each row whose weight is not zero."""

    name: str
    value: Value

    def positions(self, ax: "Axes") -> Floats:
        """Where the rows lie along x. A factor's levels are named there."""
        if isinstance(self.value, Factor):
            level_ticks(ax, self.value.levels)
            return self.value.codes.astype(float)
        return coordinates(ax.xaxis, self.value)


def observed_rows(rows: Partition) -> Integers:
    """The positions of the rows whose weight is not zero."""
    return np.arange(rows.size)[rows.observed]


def on_observed_rows(rows: Partition, result: ArrayLike) -> Floats:
    """A per-row result on those rows, without any that `na_action="exclude"` padded it with."""
    values, complete = np.asarray(result), rows.frame.complete
    return (values[complete] if len(values) > rows.size else values)[rows.observed]


def own_carrier(rows: Partition, at: int) -> Carrier | None:
    """A variable as the model has it, such as `log(x)`, unless it has several columns."""
    return _carrier(
        rows, rows.frame.terms.variables[at].shown, rows.frame.kept(rows.frame.values[at])
    )


def input_carrier(rows: Partition, at: int) -> Carrier | None:
    """The x of `log(x)` or `ns(x, 3)`, if a numeric variable is a function of just one number."""
    frame = rows.frame
    inputs = frame.state.inputs_of([frame.terms.variables[at]])
    if len(inputs) != 1 or isinstance(frame.values[at], Factor):
        return None
    (value,) = columns_of(rows, inputs.values())
    if isinstance(value, Factor) or not np.isfinite(numbers(value)).all():
        return None
    return _carrier(rows, next(iter(inputs)), value)


def _carrier(rows: Partition, name: str, value: Value) -> Carrier | None:
    if isinstance(value, Matrix) and len(value.values) > 1:
        return None
    if isinstance(value, Factor):
        check_boxes(name, value)
    return Carrier(name, take(value, observed_rows(rows)))


def read_term_labels(terms: Terms, given: object) -> list[str] | None:
    """Read `terms=`: names, or a formula in which a dot stands for the model's terms."""
    if given is None:
        return None
    if isinstance(given, str) and given.lstrip().startswith("~"):
        return list(terms.updated(parse_formula(given)).labels)
    spelt = {_unspaced(node.text): node.text for node in terms.variables}
    spelt |= {name: node.text for node in terms.variables for name in (node.shown, node.text)}
    names = map(str, np.atleast_1d(np.asarray(given, dtype=object)))
    return [spelt.get(name) or spelt.get(_unspaced(name), name) for name in names]


def _unspaced(text: str) -> str:
    return "".join(text.split())
