"""The little that linmod asks of Dask."""

from collections.abc import Callable, Container
from typing import Any, cast

import pandas as pd
from dask.base import compute, tokenize
from dask.dataframe import DataFrame as DaskFrame
from dask.dataframe import from_delayed
from dask.dataframe.dispatch import make_meta
from dask.delayed import Delayed, delayed

from linmod.linalg import alone
from linmod.progress import watching_tasks

_FAN_IN = 8


def no_rows(data: DaskFrame) -> pd.DataFrame:
    """A pandas frame with the columns and dtypes of a Dask one."""
    return cast(pd.DataFrame, make_meta(data))


def snapshot(data: DaskFrame) -> DaskFrame:
    return cast(DaskFrame, data.copy())


def lazily[Result](function: Callable[[pd.DataFrame], Result], data: DaskFrame) -> Result:
    """A Dask collection that stands for the function's results, joined."""
    meta = function(no_rows(data))
    return cast(Result, data.map_partitions(function, meta=meta, enforce_metadata=False))


def project(data: DaskFrame, names: Container[str]) -> DaskFrame:
    """Some columns, in partitions that every later pass will share."""
    chosen = data[[key for key in data.columns if str(key) in names]]
    # Dask joins small files into one partition only when some step follows the reading.
    return cast(DaskFrame, cast(DaskFrame, lazily(_as_it_is, chosen)).optimize())


def _as_it_is(partition: pd.DataFrame) -> pd.DataFrame:
    return partition


def same_columns(one: DaskFrame, other: DaskFrame, names: set[str]) -> bool:
    """Whether two frames compute these columns in the same way."""
    if not names <= set(map(str, one.columns)) & set(map(str, other.columns)):
        return False
    return tokenize(project(one, names)) == tokenize(project(other, names))


def only_tasks(data: DaskFrame) -> DaskFrame:
    return cast(
        DaskFrame, from_delayed(data.to_delayed(), no_rows(data), data.divisions, verify_meta=False)
    )


def each_partition(function: Callable[[pd.DataFrame], object], data: DaskFrame) -> list[Delayed]:
    """A delayed result for each partition."""
    task = delayed(function, traverse=False, pure=False)
    return [delayed(alone)(task, part) for part in data.to_delayed()]


def in_a_tree[Result](merge: Callable[[list[Result]], Result], parts: list[Delayed]) -> Delayed:
    """Merge delayed results a few at a time, so that no worker holds them all."""
    while len(parts) > 1:
        batches = [parts[at : at + _FAN_IN] for at in range(0, len(parts), _FAN_IN)]
        parts = [delayed(alone)(merge, batch) for batch in batches]
    return parts[0]


def run(parts: list[Delayed]) -> list[Any]:
    """Compute on the active client, or else on the local scheduler."""
    with watching_tasks():
        return list(compute(*parts))
