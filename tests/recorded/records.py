"""Loads what the R scripts in this folder recorded, and compares answers with it."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent


@cache
def _read(name):
    with (FOLDER / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load(name, topic):
    """The records of one topic that the script of this name wrote."""
    found = [record for record in _read(name) if record["topic"] == topic]
    assert found, f"{name}.jsonl has nothing about {topic}"
    return found


def assert_close(found, wanted, *, rtol, atol=0, note=""):
    """The shapes are equal and the numbers close. R's NA and NaN both match NaN."""
    found, wanted = np.asarray(found, dtype=float), np.asarray(wanted, dtype=float)
    assert found.shape == wanted.shape, f"{note} has shape {found.shape}, not {wanted.shape}"
    np.testing.assert_allclose(found, wanted, rtol=rtol, atol=atol, err_msg=note)


def assert_table(found, wanted, *, rtol, atol):
    """Compares with what record.R's as_table wrote, which may be only the first rows."""
    found = pd.DataFrame(found)
    np.testing.assert_equal(list(found.shape), wanted["shape"])
    if rows := wanted["rows"]:
        np.testing.assert_equal([str(row) for row in found.index[: len(rows)]], rows)
    if columns := wanted["columns"]:
        np.testing.assert_equal(list(found.columns), columns)
    for (name, column), values in zip(found.items(), wanted["values"], strict=True):
        shown = column.iloc[: len(values)]
        if any(isinstance(value, str) and value not in ("Inf", "-Inf") for value in values):
            np.testing.assert_equal(shown.tolist(), values)
        else:
            assert_close(shown.astype(float), values, rtol=rtol, atol=atol, note=f"column {name}")
