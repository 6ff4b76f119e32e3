"""Where two answers differ."""

import difflib

import numpy as np

from tools.differential.answers import Answer, Flags, Floats, Table

# Numbers this close, each relative to its own size, simply agree.
TOLERANCE = 1e-9
# How many times the range of R's own answers a difference may be, and still be noise.
SLACK = 10


def difference(ours: Answer, theirs: Answer) -> str:
    """How linmod's answer differs from R's; empty if it does not."""
    if ours.error or theirs.error:
        if ours.error and theirs.error and not ours.crashed:
            return ""
        return f"R: {theirs.error or 'no error'}\nlinmod: {ours.error or 'no error'}"
    found = [layout_difference(ours, theirs)]
    if not found[0]:
        found = [
            _first_number(key, ours.tables[key], table) for key, table in theirs.tables.items()
        ]
    if ours.text != theirs.text:
        found += difflib.unified_diff(theirs.text, ours.text, "R", "linmod", lineterm="", n=1)
    return "\n".join(filter(None, found))


def layout_difference(ours: Answer, theirs: Answer) -> str:
    """A difference in the tables' shapes or labels. Labels that R lacks are not compared."""
    if set(ours.tables) != set(theirs.tables):
        return f"tables {list(ours.tables)}, R has {list(theirs.tables)}"
    for key, want in theirs.tables.items():
        got = ours.tables[key]
        if not (got.values.size or want.values.size):
            continue
        if want.columns and got.columns != want.columns:
            return f"columns {got.columns}, R has {want.columns}"
        if (got.height, got.values.shape) != (want.height, want.values.shape):
            return f"{key}: shape {got.values.shape}, R has {want.values.shape}"
        if want.rows and got.rows != want.rows:
            pairs = [pair for pair in zip(got.rows, want.rows, strict=True) if pair[0] != pair[1]]
            return "row {!r}, R has {!r}".format(*pairs[0])
    return ""


def unequal(got: Table, want: Table) -> Flags:
    if not want.values.size:
        return np.zeros(want.values.shape, dtype=bool)
    return ~np.isclose(got.values, want.values, rtol=TOLERANCE, atol=1e-300, equal_nan=True)


def scales(values: Floats) -> Floats:
    """The size of each number, but no less than 1e-6 of its column's largest: it may be a zero."""
    sizes = np.abs(np.where(np.isfinite(values), values, 0))
    return np.maximum(sizes, 1e-6 * sizes.max(axis=0))


def _first_number(key: str, got: Table, want: Table) -> str:
    wrong = unequal(got, want)
    if not wrong.any():
        return ""
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(got.values / want.values - 1), nan=np.inf)
    row, column = np.unravel_index(np.where(wrong, gaps, -1).argmax(), wrong.shape)
    place = got.rows[row] if got.rows else row, got.columns[column] if got.columns else column
    return (
        f"{key}[{place[0]}, {place[1]}]: {got.values[row, column]:.15g}, "
        f"R has {want.values[row, column]:.15g} ({wrong.sum()} of {wrong.size} differ)"
    )
