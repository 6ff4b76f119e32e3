"""Where the time of a fit goes, beside what its goal allows."""

import itertools
import pkgutil
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from unittest import mock

import numpy as np
import polars as pl

from benchmarks.data import additive
from benchmarks.fits import SHAPES, polars_coefficients
from benchmarks.timing import duration, in_python, in_r, row, table
from benchmarks.verbs import blanks, wide_data
from linmod import lm, summary
from linmod.linalg import in_parallel, tall_spans

LARGE = {
    "Look for missing values, and take checksums": "data.table.Table.read_ahead",
    "Copy, centre and factor the blocks": "rows.partition.Partition.triangle",
    "Check that the columns are unchanged": "data.table.Table.check_unchanged",
    "Find the residuals": "rows.partition.Partition.residuals",
    "Find their quartiles": "rows.memory.quartiles_of",
}
SMALL = {
    "Parse the formula": "api.fitting.parse_formula",
    "Read the columns, and lay out the design": "api.fitting.read_rows",
    "Write X, and factor it": "rows.partition.Partition.triangle",
    "Solve, and estimate the rounding": "models.linear._solved",
    "Find the residuals and their quartiles": "rows.memory.MemoryRows.quartiles",
    "Make the p-values and the DataFrame": "inference.summaries.Coefficients.frame",
}
SMALL_FORMULAS = ["y ~ x1 + x2 + x3", "y ~ (x1 + x2) * g"]


def run() -> None:
    show({shape.label: large(shape) for shape in SHAPES[:4]})
    show({f"`{formula}`, new": small(formula) for formula in SMALL_FORMULAS})


def large(shape) -> dict[str, float]:
    data = shape.data()
    formula, frame = additive(data), pl.from_pandas(data)
    times = by_step(lambda: repr(summary(lm(formula, data))), LARGE, 21)
    peer = in_python(lambda: polars_coefficients(frame)).seconds
    return times | {
        "What the goal allows, beside polars-ols": peer / shape.goal,
        "The bare cross-products, from cache": cross_products(shape.rows, shape.numbers + 2),
        "A bare copy of the columns into blocks": copying(data),
    }


def small(formula: str) -> dict[str, float]:
    data, fresh = wide_data(100, 3)[0], itertools.count(1)
    times = by_step(
        lambda: summary(lm(formula + blanks(next(fresh)), data)).coefficients, SMALL, 2000
    )
    peer = in_r(data, {"R": f"coef(summary(lm({formula}, d)))"})["R"].seconds
    return times | {"What the goal allows, beside R": peer / 2}


def by_step(work, steps: dict[str, str], runs: int) -> dict[str, float]:
    """The median time in each step's function, while `work` runs as it always does."""
    spent, every = Counter(), []

    def timed(step, function):
        def wrapper(*arguments, **options):
            start = time.perf_counter()
            result = function(*arguments, **options)
            spent[step] += time.perf_counter() - start
            return result

        return wrapper

    with ExitStack() as stack:
        for step, path in steps.items():
            function = pkgutil.resolve_name(f"linmod.{path}")
            stack.enter_context(mock.patch(f"linmod.{path}", timed(step, function)))
        for _ in range(runs):
            spent.clear()
            timed("In all", work)()
            every.append({**spent, "The rest": 2 * spent["In all"] - spent.total()})
    names = [*steps, "The rest", "In all"]
    return {name: statistics.median(each[name] for each in every) for name in names}


def cross_products(rows: int, width: int) -> float:
    spans = tall_spans(rows, width)
    block = np.random.default_rng(0).normal(size=(width, rows // len(spans)))
    return in_python(lambda: in_parallel(lambda _: np.dot(block, block.T), spans)).seconds


def copying(data) -> float:
    columns = [column.to_numpy() for _, column in data.select_dtypes("number").items()]

    def copy(span):
        np.array([column[span] for column in columns])

    return in_python(lambda: in_parallel(copy, tall_spans(len(data), len(columns) + 1))).seconds


def show(columns: dict[str, dict[str, float]]) -> None:
    table(["Step", *columns])
    for step in next(iter(columns.values())):
        row([step, *(duration(times[step]) for times in columns.values())])
