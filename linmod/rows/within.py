"""Rows grouped by absorbed factors, and their columns less those factors' effects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats, Integers
from linmod.data import Groups
from linmod.errors import DataError
from linmod.formula import Columns, Frame
from linmod.linalg import spans
from linmod.rows.partition import Partition


def grouped(rows: Partition) -> Partition:
    """The rows that have some weight, each with its level of each absorbed factor."""
    frame = rows.frame if rows.weights is None else _only(rows.frame, rows.weights > 0)
    groups = []
    for name, variables in frame.terms.absorbed.items():
        try:
            groups.append(Groups.of([frame.kept(frame.values[at]) for at in variables]))
        except DataError as error:
            raise DataError(f"Cannot absorb {name}: {error}.") from None
    return Partition(rows.design, replace(frame, groups=tuple(groups)))


def on_levels(levels: Sequence[pd.Index], rows: Partition) -> Partition:
    """Grouped rows on these levels, without those that have any other."""
    pairs = list(zip(rows.frame.groups, levels, strict=True))
    if all(group.levels is own for group, own in pairs):
        return rows
    groups = tuple(group.on(own) for group, own in pairs)
    known = np.logical_and.reduce([group.codes >= 0 for group in groups])
    return Partition(rows.design, _only(replace(rows.frame, groups=groups), known))


def _only(frame: Frame, keep: Flags) -> Frame:
    """The other rows are left out as if they were incomplete."""
    if keep.all():
        return frame
    complete = np.ones(frame.size, bool) if frame.complete is None else frame.complete.copy()
    complete[np.flatnonzero(complete)] = keep
    groups = tuple(Groups(codes[keep], levels) for codes, levels in frame.groups)
    return replace(frame, complete=complete, groups=groups)


def level_codes(rows: Partition) -> list[Integers]:
    return [group.codes for group in rows.frame.groups]


class Within(Partition):
    """Grouped rows, less some `effects`: for each factor, a row for each column of `[X y]`."""

    def __init__(self, rows: Partition, effects: Sequence[Floats]) -> None:
        vars(self).update(vars(rows), cells=None)
        self.effects = effects

    def block(
        self,
        span: slice,
        terms: Sequence[Columns] | None = None,
        y: bool = False,
        shift: Floats | None = None,
    ) -> Floats:
        block = super().block(span, terms, y, shift)
        terms = self.design.blocks if terms is None else terms
        columns = [at for term in terms for at in range(term.start, term.stop)] + [-1] * y
        taken = np.empty(block.shape[1])
        for effects, codes in zip(self.effects, level_codes(self), strict=False):
            for values, at in zip(block, columns, strict=False):
                values -= effects[at].take(codes[span], out=taken, mode="wrap")
        return block

    def level_sums(self, term: Columns | None) -> tuple[list[Floats], Floats]:
        """A term's weighted sums by each factor's levels, and of squares. None is the response."""
        width, sizes = term.width if term else 1, [len(x.levels) for x in self.frame.groups]
        sums, squares = [np.zeros((width, size)) for size in sizes], np.zeros(width)
        for span in spans(self.size, width, at_least=max(2048, *sizes)):
            block, weights = (
                self.block(span, [term] if term else [], not term),
                self.weights_in(span),
            )
            weighted = block if weights is None else block * weights
            squares += np.einsum("ij,ij->i", block, weighted)
            for totals, codes in zip(sums, level_codes(self), strict=True):
                for total, values in zip(totals, weighted, strict=True):
                    total += np.bincount(codes[span], values, len(total))
        return sums, squares
