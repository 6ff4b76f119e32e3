"""Labels for the rows and columns of results."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from linmod.caching import cache_if


def labels(names: Iterable[str]) -> pd.Index:
    """An index of names, which its owner may rename.

    pandas takes longer to index a few names than linmod does to solve a small model, and
    the same ones come again and again.
    """
    return _index(tuple(names)).view()


@cache_if(lambda index: len(index) <= 200)
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def plain_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame of these arrays, whose rows are only counted."""
    arrays = dict(enumerate(columns.values()))
    frame = pd.DataFrame(arrays, pd.RangeIndex(len(arrays[0])), copy=False)
    frame.columns = labels(columns)
    return frame
