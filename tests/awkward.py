"""One small frame, and one set of awkward fits that every verb is put through.

Both come from recorded/models.R. To add a fit or a verb, add a line to its lists and run it.
"""

import pandas as pd
from recorded import records

import linmod

_ARGUMENTS = {fit["name"]: fit["arguments"] for fit in records.load("models", "awkward")}
FITS = list(_ARGUMENTS)


def frame():
    size = pd.CategoricalDtype(["S", "M", "L"], ordered=True)
    data = pd.read_csv(records.FOLDER / "models.csv", dtype={"o": size}, parse_dates=["day"])
    return data.assign(day=data["day"].dt.date)


def fit(name):
    d = frame()
    return linmod.lm(data=d, **_ARGUMENTS[name])
