"""A model's rows drawn again, under the design and the transforms that it learnt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.data import Variables
from linmod.errors import LinmodError
from linmod.formula import Arguments, Frame, Terms
from linmod.language import TransformState
from linmod.rows.memory import MemoryRows
from linmod.rows.partition import Partition


@dataclass(frozen=True, eq=False)
class _Resample(MemoryRows):
    """It draws the same rows from any other formula, so that `update` and `step` stay within it."""

    redraw: Callable[[Frame], Frame]

    def reread(
        self, terms: Terms, arguments: Arguments, scope: Variables, state: TransformState
    ) -> MemoryRows:
        whole = super().reread(terms, arguments, scope, state)
        return _redrawn(whole.resident, arguments, self.redraw)


def _redrawn(rows: Partition, arguments: Arguments, redraw: Callable[[Frame], Frame]) -> _Resample:
    return _Resample(Partition(rows.design, redraw(rows.frame)), arguments, redraw)


def with_cases(rows: Partition, arguments: Arguments, picks: Integers) -> MemoryRows:
    """Some of a model's rows, by position, any number of times each."""
    chosen = picks if rows.frame.rows is None else rows.frame.rows[picks]
    return _redrawn(rows, arguments, partial(_cases, chosen))


def with_response(rows: Partition, arguments: Arguments, y: Floats) -> MemoryRows:
    """A model's rows with another response."""
    frame = rows.frame
    whole = np.full(frame.table.size or 0, np.nan)
    whole[slice(None) if frame.rows is None else frame.rows] = y
    if not np.array_equal(frame.kept(whole), y):
        raise LinmodError('The subset repeats rows, which would share a draw. Use method="case".')
    return _redrawn(rows, arguments, partial(_response, frame.terms.variables[0].text, whole))


def _cases(chosen: Integers, frame: Frame) -> Frame:
    if frame.rows is not None:
        is_usable = np.zeros(frame.table.size or 0, dtype=bool)
        is_usable[frame.rows] = True
        chosen = chosen[is_usable[chosen]]
    return replace(frame, chosen=chosen, complete=None)


def _response(name: str, y: Floats, frame: Frame) -> Frame:
    if frame.terms.variables[0].text != name or np.isnan(frame.kept(y)).any():
        raise LinmodError(
            f"Resampled residuals give only {name}, on the rows of the fit. "
            'For another response or other rows, use method="case".'
        )
    return frame.with_values({0: y})
