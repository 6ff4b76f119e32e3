"""Which absorbed factors are nested in clusters. A clustered covariance does not count those."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from linmod.data import Groups
from linmod.models.covariance_options import Grouping
from linmod.rows import Partition, Rows

# A factor's levels, labelled by their clusters, or None if some level is in several.
type Membership = pd.Series[int] | None

# They are nearly always enough to show that a factor is not nested.
_FIRST_ROWS = 10_000


def nested_factors(rows: Rows, clusters: Sequence[Grouping]) -> set[int]:
    """The factors each of whose levels lies within one cluster, in some way of clustering."""
    found = [rows.total(partial(_memberships, way), _joined) for way in clusters]
    return {at for each in found for at, levels in enumerate(each) if levels is not None}


def _memberships(way: Grouping, rows: Partition) -> list[Membership]:
    clusters = Groups(*way(rows))
    return [_membership(factor, clusters) for factor in rows.frame.groups]


def _membership(factor: Groups, clusters: Groups) -> Membership:
    if factor.codes is clusters.codes:
        return pd.Series(np.arange(len(factor.levels)), clusters.levels)
    own = np.full(len(factor.levels), -1)
    for span in slice(_FIRST_ROWS), slice(None):
        own[factor.codes[span]] = clusters.codes[span]
        if not np.array_equal(own.take(factor.codes[span]), clusters.codes[span]):
            return None
    present = np.flatnonzero(own >= 0)
    return pd.Series(present, clusters.levels[own[present]])


def _joined(parts: list[list[Membership]]) -> list[Membership]:
    return [_agreed(each) for each in zip(*parts, strict=True)]


def _agreed(parts: Sequence[Membership]) -> Membership:
    """That of some partitions, which must all put a level in the same cluster."""
    found = [part for part in parts if part is not None]
    if len(found) < len(parts):
        return None
    joined = pd.concat([part for part in found if len(part)] or found)
    pairs = pd.DataFrame({"level": joined.to_numpy(), "cluster": joined.index.factorize()[0]})
    joined = joined[~pairs.duplicated().to_numpy()]
    return joined if joined.is_unique else None
