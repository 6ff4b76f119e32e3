"""The little that linmod asks of Dask's scheduler."""

import sys
from collections.abc import Callable, Container
from contextlib import nullcontext
from typing import Any, cast

import dask
import pandas as pd
from dask.base import tokenize
from dask.diagnostics.progress import ProgressBar

from linmod.linalg.threads import alone

# Seconds before the local scheduler shows its progress bar.
_PATIENCE = 2
_FAN_IN = 8


def no_rows(data: Any) -> pd.DataFrame:
    """A pandas frame with the columns and dtypes of a Dask one."""
    return cast(pd.DataFrame, data._meta)


def project(data: Any, names: Container[str]) -> Any:
    """Some columns, in partitions that every later pass will share."""
    chosen = data[[key for key in data.columns if str(key) in names]]
    # Dask joins small files into one partition only when some step follows the reading.
    return chosen.map_partitions(_as_it_is, meta=no_rows(chosen), enforce_metadata=False).optimize()


def _as_it_is(partition: pd.DataFrame) -> pd.DataFrame:
    return partition


def same_columns(one: Any, other: Any, names: set[str]) -> bool:
    """Whether two frames compute these columns in the same way."""
    if not names <= set(map(str, one.columns)) & set(map(str, other.columns)):
        return False
    return tokenize(project(one, names)) == tokenize(project(other, names))


def only_tasks(data: Any) -> Any:
    from dask.dataframe import from_delayed

    return from_delayed(data.to_delayed(), no_rows(data), data.divisions, verify_meta=False)


def each_partition(function: Callable[[Any], Any], data: Any) -> list[Any]:
    """A delayed result for each partition."""
    task = dask.delayed(function, traverse=False, pure=False)  # type: ignore[attr-defined]
    return [dask.delayed(alone)(task, part) for part in data.to_delayed()]  # type: ignore[attr-defined]


def in_a_tree(merge: Callable[[list[Any]], Any], parts: list[Any]) -> Any:
    """Merge delayed results a few at a time, so that no worker holds them all."""
    while len(parts) > 1:
        batches = [parts[at : at + _FAN_IN] for at in range(0, len(parts), _FAN_IN)]
        parts = [dask.delayed(alone)(merge, batch) for batch in batches]  # type: ignore[attr-defined]
    return parts[0]


def run(parts: list[Any]) -> list[Any]:
    """Compute on the active client, or else on the local scheduler."""
    watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    with ProgressBar(minimum=_PATIENCE, out=sys.stderr) if watched else nullcontext():  # type: ignore[no-untyped-call]
        return list(dask.compute(*parts))  # type: ignore[attr-defined,no-untyped-call]
