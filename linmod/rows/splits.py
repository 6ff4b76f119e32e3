"""Splitting rows in memory into those that a model learns from and those that it predicts."""

from dataclasses import replace

import numpy as np

from linmod.arrays import Integers
from linmod.errors import DataError
from linmod.formula import Frame, Given, evaluate_frame
from linmod.language import Evaluator, NewDataEvaluator
from linmod.linalg import Triangle, in_parallel, merge, spans
from linmod.rows.memory import read_table
from linmod.rows.partition import Partition
from linmod.rows.reading import Rows


def training_rows(rows: Rows, chosen: Integers) -> Rows:
    """Some of a model's rows, read as if the others did not exist.

    The predictors' knots, breaks and levels are learnt again. The response keeps its scale.
    """
    frame, arguments = rows.frame, rows.arguments
    places = _places(frame, chosen)
    extras = {name: x for name, x in arguments.extras.items() if name != "subset"}
    for name, values in ("weights", frame.weights), ("offset", frame.given_offset):
        if values is not None and isinstance(extras[name], Given):
            extras[name] = Given(values[places])
    learnt = frame.state.restricted_to(frame.terms.variables[:1]).learnt
    state = replace(frame.state, learnt={k: x for k, x in learnt.items() if k[1] != "sample"})
    evaluator = Evaluator(frame.table.subset(places), {}, state)
    return read_table(frame.terms, arguments._replace(extras=extras), evaluator)


def held_out_rows(rows: Rows, chosen: Integers, training: Rows) -> Partition:
    """Others of the model's rows, under the design that some training rows taught."""
    frame, design = rows.frame, training.design
    places = _places(frame, chosen)
    table = frame.table.subset(places)
    table.values |= table.outside
    table.keys = dict.fromkeys(table.values, 0)
    offset = rows.arguments.extras.get("offset")
    if isinstance(offset, Given) and frame.given_offset is not None:
        offset = Given(frame.given_offset[places])
    evaluator = NewDataEvaluator(table, training.frame.state)
    new = evaluate_frame(design.terms, evaluator, {"offset": offset}, "exclude", predicting=True)
    if new.omitted:
        name = next(iter(new.missing_counts()), "a variable")
        raise DataError(f"{name} is missing for a value beyond the range of the other rows.")
    return Partition(design, design.conform(new))


def _places(frame: Frame, chosen: Integers) -> Integers:
    return chosen if frame.rows is None else frame.rows[chosen]


def triangles_by_group(rows: Partition, groups: Integers, count: int) -> list[Triangle]:
    """Each group's triangle. Within a block, the rows that each group picks are still in cache."""

    def of_block(span: slice) -> list[Triangle]:
        # numpy sorts short integers by counting.
        order = np.argsort(groups[span].astype(np.min_scalar_type(count)), kind="stable")
        ends = np.bincount(groups[span], minlength=count).cumsum()[:-1]
        parts = np.split(_places(rows.frame, order + span.start), ends)
        frames = [replace(rows.frame, chosen=part, complete=None) for part in parts]
        return [Partition(rows.design, frame).triangle() for frame in frames]

    width = len(rows.design.names) + 1
    blocks = spans(rows.size, 4, at_least=count * 16 * width)
    return [merge(parts) for parts in zip(*in_parallel(of_block, blocks), strict=True)]
