"""Missing and infinite values."""

import math
from collections.abc import Container, Mapping

import numpy as np

from linmod.arrays import Flags, Integers
from linmod.data import Factor, Table, Value, missing, numbers, take
from linmod.errors import DataError


def find_missing(
    named: Mapping[str, Value],
    table: Table,
    chosen: Integers | None,
    undecided: Flags | None,
    may_be_infinite: Container[str],
) -> dict[str, Flags]:
    """For each variable with missing values among the chosen rows, where they are."""
    suspects = {name: value for name, value in named.items() if not _surely_finite(value)}
    if not suspects and undecided is None:
        return {}
    if chosen is not None:
        suspects = {name: take(value, chosen) for name, value in suspects.items()}
    missing_values = {name: missing(value) for name, value in suspects.items()}
    missing_values |= {} if undecided is None else {"subset": undecided}
    missing_values = {name: absent for name, absent in missing_values.items() if absent.any()}
    for name, value in suspects.items():
        if name not in may_be_infinite and not isinstance(value, Factor):
            _check_finite(name, value, list(missing_values.values()), table, chosen)
    return missing_values


def _surely_finite(value: Value) -> bool:
    """A sum is finite only if every term is, and needs no array of flags."""
    if isinstance(value, Factor):
        return bool(value.codes.min(initial=0) >= 0)
    array = value if isinstance(value, np.ndarray) else value.values
    return array.dtype.kind != "f" or math.isfinite(np.add.reduce(array, None))


def _check_finite(
    name: str, value: Value, missing_values: list[Flags], table: Table, chosen: Integers | None
) -> None:
    infinite = np.isinf(numbers(value))
    if infinite.any():
        rows = np.flatnonzero(
            np.atleast_2d(infinite).any(axis=0) & ~np.logical_or.reduce(missing_values).astype(bool)
        )
        if len(rows):
            row = table.index[rows[0] if chosen is None else chosen[rows[0]]]
            raise DataError(
                f"{name} is infinite in row {row}. Drop that row, or change the formula."
            )


def missing_counts(missing_values: Mapping[str, Flags]) -> dict[str, int]:
    return {name: int(absent.sum()) for name, absent in missing_values.items()}


def listed(counts: Mapping[str, int], rows: int = 0) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])[:10]
    total = f" of {rows:,}" if rows else ""
    return ", ".join(f"{name} ({counts[name]:,}{total} rows)" for name in worst) or "the subset"


def no_rows_error(missing_values: Mapping[str, int], omitted: int, has_subset: bool) -> DataError:
    """Why a model has no rows, given how many values each variable is missing."""
    if omitted:
        return DataError(
            f"No rows are left: each has a missing value, in {listed(missing_values, omitted)}."
        )
    reason = "the subset picks none" if has_subset else "the data has none"
    return DataError(f"There are no rows to fit: {reason}.")
