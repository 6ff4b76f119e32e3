"""What a worker does with one partition. It goes through the same code as rows in memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import DataError
from linmod.formula import Arguments, Design, Frame, Terms, evaluate_frame
from linmod.language import TransformState
from linmod.linalg import Triangle, merge
from linmod.rows.partition import Partition, Tally, tally_of
from linmod.rows.partitioned.learning import PartitionEvaluator
from linmod.rows.partitioned.quartiles import Sample
from linmod.rows.signatures import signature, signatures_agree


class Census(NamedTuple):
    """What one pass finds out about some partitions."""

    tally: Tally
    counts: dict[int, Integers]
    missing_values: Counter[str]
    triangle: Triangle | None
    # Of each partition's columns, by which a later pass knows that it reads the same rows.
    signatures: Floats
    earlier_signatures: Floats
    sample: Sample

    @classmethod
    def total(cls, parts: list[Census]) -> Census:
        triangles = [part.triangle for part in parts if part.triangle]
        return cls(
            Tally.total(part.tally for part in parts),
            {at: np.sum([part.counts[at] for part in parts], axis=0) for at in parts[0].counts},
            sum((part.missing_values for part in parts), Counter()),
            merge(triangles) if triangles else None,
            np.concatenate([part.signatures for part in parts]),
            np.concatenate([part.earlier_signatures for part in parts]),
            Sample.total([part.sample for part in parts]),
        )


@dataclass(frozen=True)
class Reader:
    """Turns a pandas frame into a partition of the model's rows. A worker is sent only this."""

    terms: Terms
    arguments: Arguments
    state: TransformState
    # The columns whose signatures are taken: this model's, and those of the fit that it updates.
    watched: tuple[str, ...]
    earlier: tuple[str, ...] = ()
    design: Design | None = None
    changes: tuple[Callable[[Partition], Partition], ...] = ()

    def frame(self, data: pd.DataFrame) -> Frame:
        evaluator = PartitionEvaluator(data, {}, self.state)
        arguments = self.arguments
        return evaluate_frame(self.terms, evaluator, arguments.extras, arguments.na_action)

    def partition(self, data: pd.DataFrame) -> Partition:
        assert self.design is not None
        frame = self.frame(data)
        partition = Partition(self.design, self.design.conform(frame, frame.rows))
        for change in self.changes:
            partition = change(partition)
        return partition

    def apply[Result](
        self, function: Callable[[Partition], Result], data: pd.DataFrame
    ) -> tuple[Result, Floats]:
        partition = self.partition(data)
        return function(partition), _signature(partition.frame, self.watched)

    def apply_checked[Result](
        self, function: Callable[[Partition], Result], known: Floats, data: pd.DataFrame
    ) -> Result:
        result, found = self.apply(function, data)
        if len(data):
            check_unchanged(known, found)
        return result

    def census(self, data: pd.DataFrame) -> Census:
        partition = None if self.design is None else self.partition(data)
        frame = self.frame(data) if partition is None else partition.frame
        return Census(
            tally_of(frame),
            frame.level_counts(),
            Counter(frame.missing_counts() if frame.omitted and not frame.size else {}),
            partition.triangle() if partition else None,
            _signature(frame, self.watched)[None],
            _signature(frame, self.earlier)[None],
            Sample.of(data),
        )


def check_unchanged(known: Floats, found: Floats) -> None:
    if not signatures_agree(known, found):
        raise DataError(
            "The rows of the Dask frame have changed since the fit. Fit the model again. If they "
            "are drawn at random on each pass, call data.persist() first."
        )


def _signature(frame: Frame, names: tuple[str, ...]) -> Floats:
    return signature([frame.table.column(name) for name in names])
