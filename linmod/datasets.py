"""Small published tables for teaching regression."""

import textwrap
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary
lazy import tomllib
lazy from importlib.metadata import distribution

import pandas as pd

from linmod.errors import LinmodError, did_you_mean

__all__ = ["catalog", "describe", "load"]

_LOADED: WeakValueDictionary[tuple[str, int], pd.DataFrame] = WeakValueDictionary()


def load(name: str) -> pd.DataFrame:
    """Read a dataset, like R's ``data(name)``.

    Parameters
    ----------
    name : str
        One of the names in `catalog`.

    Returns
    -------
    DataFrame
        A fresh copy. Factors are Categorical, with their levels in R's order.

    Examples
    --------
    >>> from linmod import datasets
    >>> datasets.load("warpbreaks").head(2)
       breaks wool tension
    0      26    A       L
    1      30    A       L
    """
    entry = _entry(name)
    dtypes = {label: _dtype(column) for label, column in entry["columns"].items()}
    frame = pd.read_csv(_folder() / f"{name}.csv", dtype=dtypes, index_col=entry.get("index"))
    frame.index.name = None
    _LOADED[name, id(frame)] = frame
    return frame


def name_of(data: object) -> str | None:
    """The name of a frame that `load` returned, for the call of a fit that has no other."""
    return next((name for name, key in list(_LOADED) if key == id(data)), None)


def catalog() -> pd.DataFrame:
    """List the datasets, like R's ``data()``.

    Returns
    -------
    DataFrame
        Indexed by name, with each set's ``rows``, ``columns``, ``title`` and ``source``.

    Examples
    --------
    >>> from linmod import datasets
    >>> datasets.catalog().loc[["cars", "trees"], ["rows", "columns", "title"]]
           rows  columns                         title
    name
    cars     50        2    Stopping distances of cars
    trees    31        3  Timber in black cherry trees
    """
    rows = [
        (name, *load(name).shape, entry["title"], entry["source"])
        for name, entry in _entries().items()
    ]
    labels = ["name", "rows", "columns", "title", "source"]
    return pd.DataFrame(rows, columns=labels).set_index("name")


def describe(name: str) -> str:
    """Say what a dataset holds and where it comes from, like R's ``help(name)``.

    Parameters
    ----------
    name : str
        One of the names in `catalog`.

    Returns
    -------
    str
        Text to print, with a line for each column.

    Examples
    --------
    >>> from linmod import datasets
    >>> print(datasets.describe("cars"))
    cars: Stopping distances of cars
    <BLANKLINE>
    How far cars of the 1920s ran on before they stopped, from different speeds.
    <BLANKLINE>
    speed  Speed (miles an hour)
    dist   Distance needed to stop (feet)
    <BLANKLINE>
    Source: Ezekiel, M. (1930). Methods of Correlation Analysis. Wiley.
    """
    entry = _entry(name)
    width = max(map(len, entry["columns"]))
    columns = [f"{label:{width}}  {_about(column)}" for label, column in entry["columns"].items()]
    paragraphs = [
        f"{name}: {entry['title']}",
        textwrap.fill(entry["description"], 80),
        "\n".join(columns),
        textwrap.fill(f"Source: {entry['source']}", 80),
    ]
    return "\n\n".join(paragraphs)


def _dtype(column: dict[str, Any]) -> Any:
    return pd.CategoricalDtype(column["levels"]) if "levels" in column else column["dtype"]


def _about(column: dict[str, Any]) -> str:
    levels = f" (levels {', '.join(column['levels'])})" if "levels" in column else ""
    return f"{column['about']}{levels}"


def _entry(name: str) -> dict[str, Any]:
    entries = _entries()
    if not isinstance(name, str) or name not in entries:
        raise LinmodError(
            f"There is no dataset named {name!r}. {did_you_mean(name, entries)} "
            "datasets.catalog() lists them all."
        )
    return entries[name]


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads((_folder() / "catalog.toml").read_text(encoding="utf-8"))


@cache
def _folder() -> Path:
    # importlib.resources cannot see this folder in an editable install.
    return Path(str(distribution("linmod").locate_file("linmod_datasets")))
